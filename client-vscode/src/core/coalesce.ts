/** Makes calls share runs: one runs at a time, and each call gets the result of a run that began after it. */
export function coalesce(run: () => Promise<void>): () => Promise<void> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  return () => {
    if (!next) {
      next = current.then(() => {
        next = undefined;
        return run();
      });
      current = next.catch(() => undefined);
    }
    return next;
  };
}
