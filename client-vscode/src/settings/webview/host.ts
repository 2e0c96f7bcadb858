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
