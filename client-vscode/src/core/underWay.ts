import { isDeepStrictEqual } from "node:util";

/** Makes a repeat, such as a double click's second, share the run that is under way for an equal subject. */
export class UnderWay {
  private readonly runs = new Set<{ subject: unknown; result: Promise<unknown> }>();

  async join(subject: unknown, work: () => Promise<unknown>): Promise<unknown> {
    const earlier = [...this.runs].find((run) => isDeepStrictEqual(run.subject, subject));
    if (earlier) return earlier.result;
    const run = { subject, result: work() };
    this.runs.add(run);
    try {
      return await run.result;
    } finally {
      this.runs.delete(run);
    }
  }
}
