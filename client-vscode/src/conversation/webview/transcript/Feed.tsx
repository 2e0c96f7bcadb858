import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Session } from "@protocol";
import { Banner, Button, Icon, IconButton } from "../../../webview/controls";
import { Hints } from "../session/Welcome";
import { useValue } from "../value";
import { useStore } from "../store";
import { FeedPage } from "./FeedPage";
import { Scroller } from "./scroller";
import { pageOf, pageSize, type Transcript } from "./transcript";

/** The conversation so far. Only the pages near the viewport are drawn; the others keep their height. */
export function Feed({ transcript, session }: { transcript: Transcript; session: Session }) {
  const store = useStore();
  const count = useValue(transcript.count);
  const error = useValue(transcript.error);
  const scroller = useMemo(() => new Scroller(), []);
  const following = useValue(scroller.following);
  const viewport = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (viewport.current && content.current) return scroller.attach(viewport.current, content.current);
    return undefined;
  }, [scroller]);
  const follow = () => scroller.follow();
  useLayoutEffect(() => store.sent.subscribe(follow), [scroller]);
  const retry = () => transcript.refresh();
  const pages = useMemo(() => {
    const total = count ?? 0;
    return Array.from({ length: pageOf(total) + 1 }, (_, page) => (
      <FeedPage
        key={page}
        transcript={transcript}
        scroller={scroller}
        page={page}
        size={Math.min(pageSize, total - page * pageSize)}
      />
    ));
  }, [transcript, scroller, count]);
  return (
    <div class="feed">
      <div
        ref={viewport}
        class={following ? "viewport following" : "viewport"}
        tabIndex={0}
        role="region"
        aria-label="Conversation"
        onKeyDown={moveFocus}
      >
        <div ref={content} class="content">
          {count === undefined && !error && <div class="reading dim">Reading the conversation…</div>}
          {count === 0 && <Hints session={session} />}
          <div role="feed" aria-label={session.title} aria-busy={count === undefined}>
            {pages}
          </div>
          <Activity session={session} />
        </div>
      </div>
      {error && (
        <Banner level="error" text={`The conversation could not be read: ${error}`}>
          <Button onClick={retry}>Retry</Button>
        </Banner>
      )}
      {!following && <IconButton look="secondary" icon="arrow-down" label="Jump to the latest" onClick={follow} />}
    </div>
  );
}

function Activity({ session }: { session: Session }) {
  if (session.state !== "running" && session.state !== "starting") return null;
  return (
    <div class="activity row dim">
      <Icon name="loading" />
      {session.state === "starting" ? `Starting ${session.agentName}…` : "Working…"}
    </div>
  );
}

const steps: Partial<Record<string, number>> = { ArrowUp: -1, ArrowDown: 1 };

/** The arrow keys go from entry to entry, starting at the last one in view. */
function moveFocus(event: KeyboardEvent): void {
  const step = steps[event.key];
  if (!step || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
  const viewport = event.currentTarget as HTMLElement;
  const entries = [...viewport.querySelectorAll<HTMLElement>("article")];
  const at = entries.findIndex((entry) => entry.contains(document.activeElement));
  const { bottom } = viewport.getBoundingClientRect();
  const next = at < 0 ? entries.findLast((entry) => entry.getBoundingClientRect().top < bottom) : entries[at + step];
  if (!next) return;
  event.preventDefault();
  (next.querySelector<HTMLElement>(":scope > .card, :scope > details > summary") ?? next).focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}
