import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../core/repository";
import { Host } from "../../webview/host";
import type { Intents, Pushes } from "../bridge";

export const host = new Host<Intents, Pushes>();

/** The answer to a request, which is made again whenever `refreshes` changes. */
export function useAnswer<T>(ask: () => Promise<T>, refreshes: number) {
  const [answer, setAnswer] = useState<T | undefined>(undefined);
  const [error, setError] = useState("");
  const fail = (cause: unknown) => setError(messageOf(cause));
  useEffect(() => {
    let current = true;
    ask().then((result) => {
      if (!current) return;
      setAnswer(result);
      setError("");
    }, fail);
    return () => {
      current = false;
    };
  }, [refreshes]);
  return { answer, setAnswer, error, fail };
}

/** Has the page's tab keep a value while it is hidden, and across a reload. */
export function keep(name: string, value: unknown): void {
  host.remember({ ...(host.recall() as object | undefined), [name]: value });
}

/** State that is kept so. */
export function useKept<T>(name: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => (host.recall() as Partial<Record<string, T>> | undefined)?.[name] ?? initial);
  const set = (next: T) => {
    keep(name, next);
    setValue(next);
  };
  return [value, set];
}
