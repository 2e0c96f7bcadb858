import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Entry } from "@protocol";
import { EntryView } from "./EntryView";
import type { Scroller } from "./scroller";
import { pageOf, type Transcript } from "./transcript";
import { usePage } from "./usePage";

/** The height, in pixels, of an entry that has never been drawn. */
const guessedHeight = 70;

interface Props {
  transcript: Transcript;
  scroller: Scroller;
  page: number;
  /** How many entries the page has. */
  size: number;
}

/** One page of the conversation: its entries while it is near the viewport, and an empty box of their height otherwise. */
export function FeedPage({ transcript, scroller, page, size }: Props) {
  const element = useRef<HTMLDivElement>(null);
  const height = useRef<number | undefined>(undefined);
  const [near, setNear] = useState(() => page >= pageOf(transcript.count.value ?? 0) - 1);
  useLayoutEffect(() => {
    if (!element.current) return undefined;
    return scroller.observe(element.current, ({ isIntersecting, boundingClientRect, target }) => {
      if (!isIntersecting) height.current = boundingClientRect.height;
      setNear(isIntersecting || target.contains(document.activeElement));
    });
  }, [scroller]);
  const filler = <div style={{ height: `${height.current ?? size * guessedHeight}px` }} />;
  return (
    <div ref={element} class="page">
      {near ? <Entries transcript={transcript} page={page} filler={filler} /> : filler}
    </div>
  );
}

function Entries({ transcript, page, filler }: Pick<Props, "transcript" | "page"> & { filler: preact.VNode }) {
  const entries = usePage(transcript, page);
  if (entries.length === 0) return filler;
  return (
    <>
      {entries.map((entry) => (
        <Unchanging key={entry.index} entry={entry} />
      ))}
    </>
  );
}

/** Spares the entries around one that streams from being drawn again. */
function Unchanging({ entry }: { entry: Entry }) {
  return useMemo(() => <EntryView entry={entry} />, [entry]);
}
