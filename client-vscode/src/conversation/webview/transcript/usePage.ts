import { useLayoutEffect, useState } from "preact/hooks";
import type { Entry } from "@protocol";
import type { Transcript } from "./transcript";

/** The entries of a page, drawn at most once a frame however fast they change. */
export function usePage(transcript: Transcript, page: number): Entry[] {
  const [entries, setEntries] = useState(() => transcript.page(page));
  useLayoutEffect(() => {
    let frame = 0;
    const schedule = () => {
      frame ||= requestAnimationFrame(() => {
        frame = 0;
        setEntries(transcript.page(page));
      });
    };
    const unwatch = transcript.watch(page, schedule);
    return () => {
      unwatch();
      cancelAnimationFrame(frame);
    };
  }, [transcript, page]);
  return entries;
}
