import type { Level, Session, SessionAction, SessionState } from "@protocol";
import { Banner, Button } from "../../../webview/controls";
import { count } from "../../../core/words";
import { useStore } from "../store";
import type { Transcript } from "../transcript/transcript";
import { useValue } from "../value";
import { RemedyButton } from "./NoticeBanner";

/** The states that call for a banner, with what it says when the session gives no detail. */
const banners: Partial<Record<SessionState, { level: Level; icon: string; text: string }>> = {
  waiting: { level: "info", icon: "watch", text: "Waiting for another session to finish its turn." },
  interrupted: { level: "warning", icon: "debug-pause", text: "The last turn was interrupted." },
  failed: { level: "error", icon: "error", text: "The last turn failed." },
  closed: { level: "info", icon: "archive", text: "This session is closed." },
};

/** Why the session is not working, and what waits for review. */
export function StateBanners({ session, transcript }: { session: Session; transcript: Transcript }) {
  const store = useStore();
  const last = useValue(transcript.count);
  const notice = transcript.latest("notice");
  // A failure is also the conversation's last entry, with the same remedy.
  const justSaid = session.state === "failed" && notice?.index === last && notice?.text === session.detail;
  const banner = banners[session.state];
  const offer = (action: SessionAction, label: string) =>
    session.actions.includes(action) && (
      <Button look="primary" onClick={() => void store.intend("act", { session: session.id, action })}>
        {label}
      </Button>
    );
  return (
    <>
      {banner && (
        <Banner {...banner} text={justSaid ? banner.text : (session.detail ?? banner.text)}>
          {session.remedy && !justSaid && <RemedyButton remedy={session.remedy} />}
          {offer("retry", "Retry")}
          {offer("resume", "Resume")}
          {offer("reopen", "Reopen")}
        </Banner>
      )}
      {session.kind === "terminal" && (
        <Banner level="info" icon="terminal" text={`Runs in ${session.agentName}'s own interface.`}>
          {offer("openTerminal", "Open terminal")}
        </Banner>
      )}
      {session.servers?.map(({ port, url }) => (
        <Banner key={port} level="info" icon="globe" text={`Port ${port} is at ${url}`}>
          <Button onClick={() => void store.intend("open", { dir: session.dir, link: { title: url, url } })}>Open</Button>
        </Banner>
      ))}
      {session.changes > 0 && (
        <Banner level="info" icon="diff-multiple" text={`${count(session.changes, "file")} changed`}>
          {offer("review", "Review")}
        </Banner>
      )}
    </>
  );
}
