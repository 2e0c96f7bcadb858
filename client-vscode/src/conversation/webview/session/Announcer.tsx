import { useEffect, useRef, useState } from "preact/hooks";
import type { Question, Session } from "@protocol";
import type { Transcript } from "../transcript/transcript";

interface Props {
  session: Session;
  transcript: Transcript;
  question: Question | undefined;
}

/** Tells a screen reader when a turn starts, asks or ends. Reading out every streamed word would drown all else. */
export function Announcer(props: Props) {
  const [spoken, setSpoken] = useState("");
  const opened = useRef(false);
  useEffect(() => {
    if (opened.current || props.question) setSpoken(announcement(props));
    opened.current = true;
  }, [props.session.state, props.question?.id]);
  return (
    <div class="spoken" role="status">
      {spoken}
    </div>
  );
}

function announcement({ session, transcript, question }: Props): string {
  if (question) return `Waiting for your answer: ${question.text}`;
  if (session.state !== "idle") return `${session.agentName}: ${session.state}. ${session.detail ?? ""}`;
  const reply = transcript.latest("message");
  const fresh = reply && reply.index > (transcript.latest("prompt")?.index ?? 0);
  return `${session.agentName} has finished. ${fresh ? (reply.text?.slice(0, 2000) ?? "") : ""}`;
}
