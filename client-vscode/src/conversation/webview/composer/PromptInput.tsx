import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Choice } from "@protocol";
import { joinWords } from "../../draft";
import { useValue } from "../value";
import { useStore } from "../store";
import type { DraftCopy } from "./draftCopy";
import { useListbox } from "./Listbox";
import { triggerAt } from "./trigger";
import { useCompletions } from "./useCompletions";

interface Props {
  copy: DraftCopy;
  placeholder: string;
  commands: Choice[];
  onSend: (queue: boolean) => void;
  onStop: (() => void) | undefined;
}

/** The text of the prompt, with completion of `/` and `@`. */
export function PromptInput({ copy, placeholder, commands, onSend, onStop }: Props) {
  const store = useStore();
  const draft = useValue(copy.draft);
  const input = useRef<HTMLTextAreaElement>(null);
  // The text and the cursor that completion is for. It is unset while the list is dismissed.
  const [typed, setTyped] = useState<{ text: string; caret: number } | undefined>(undefined);
  const trigger = typed?.text === draft.text ? triggerAt(typed.text, typed.caret) : undefined;
  const dismiss = () => setTyped(undefined);
  const track = ({ value, selectionStart }: HTMLTextAreaElement) => setTyped({ text: value, caret: selectionStart });

  const focus = useValue(store.focus);
  // An earlier request must not take the focus from the editor when this appears.
  const [stale] = useState(focus);
  useLayoutEffect(() => {
    if (focus === stale || !input.current) return;
    input.current.focus();
    track(input.current);
  }, [focus]);

  const { items, searching } = useCompletions(trigger, commands, (text, attachments) => {
    if (!trigger || !input.current) return;
    input.current.setRangeText(text, trigger.start, trigger.end, "end");
    copy.edit(joinWords({ ...draft, text: input.current.value }, { text: "", attachments }));
    dismiss();
  });
  const { list, steer, owner, active } = useListbox("Completions", items, dismiss);

  const actionFor = ({ key, shiftKey, altKey }: KeyboardEvent): (() => void) | undefined => {
    if (shiftKey) return undefined;
    if (key === "Enter") return () => onSend(altKey);
    if (key === "Tab") return active?.pick;
    if (draft.text) return undefined;
    if (key === "Escape") return onStop;
    const last = key === "ArrowUp" ? store.transcript?.latest("prompt") : undefined;
    return last && (() => void store.attempt(() => recall(last.index)));
  };
  // The entry on show lacks the text of its attachments, and may be cut.
  const recall = async (index: number) => {
    const { text = "", attachments = [] } = await store.host.call("lanehand/session/entry", { session: draft.session, index });
    copy.add({ text, attachments });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing) return;
    // The list on show is for an earlier query, so Enter would attach the wrong file.
    if (searching && event.key === "Enter") {
      event.preventDefault();
      return;
    }
    if (steer(event)) return;
    if (/^(Arrow|Home|End)/.test(event.key)) dismiss();
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  };
  return (
    <>
      <textarea
        ref={input}
        class="prompt-input"
        aria-label="Prompt"
        aria-autocomplete="list"
        placeholder={placeholder}
        value={draft.text}
        {...owner}
        onInput={({ currentTarget }) => {
          copy.edit({ text: currentTarget.value });
          track(currentTarget);
        }}
        onKeyDown={onKeyDown}
        onClick={dismiss}
        onBlur={dismiss}
      />
      {list}
    </>
  );
}
