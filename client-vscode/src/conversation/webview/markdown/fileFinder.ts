/** FileFinder says whether paths name files, with one question to the extension for all that are drawn together. */
export class FileFinder {
  private found = new Set<string>();
  private batch: { paths: Set<string>; answer: Promise<Set<string>> } | undefined;

  constructor(private readonly find: (paths: string[]) => Promise<string[]>) {}

  knows(path: string): boolean {
    return this.found.has(path);
  }

  /** A path that names nothing is asked about again next time, since the agent may be about to create it. */
  async exists(path: string): Promise<boolean> {
    if (this.knows(path)) return true;
    if (!this.batch) {
      const paths = new Set<string>();
      this.batch = { paths, answer: Promise.resolve().then(() => this.ask(paths)) };
    }
    this.batch.paths.add(path);
    return (await this.batch.answer).has(path);
  }

  forget(): void {
    this.found = new Set();
  }

  private async ask(paths: Set<string>): Promise<Set<string>> {
    const { found } = this;
    this.batch = undefined;
    // Without an answer the paths stay plain text.
    for (const path of await this.find([...paths]).catch(() => [])) found.add(path);
    return found;
  }
}
