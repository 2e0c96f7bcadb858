import { useState } from "preact/hooks";
import type { DraftAnswer, Option, Question, ToolCall } from "@protocol";
import { Button, Icon, withCode } from "../../../webview/controls";
import { visible } from "../../../core/words";
import { useStore } from "../store";
import { ArgumentList } from "../tools/ArgumentList";
import { Diff } from "../tools/Diff";
import { useValue } from "../value";
import { ArgumentEditor, edited } from "./ArgumentEditor";

/** The intervention bar. It never takes the focus, so a key meant for something else cannot answer it. */
export function QuestionBar({ question, behind }: { question: Question; behind: number }) {
  const store = useStore();
  const copy = store.draftOf();
  const blank = { question: question.id, text: "" };
  const written: DraftAnswer = useValue(copy.draft).answers.find((each) => each.question === question.id) ?? blank;
  const write = (change: Partial<DraftAnswer>) => copy.answer(question.id, { ...written, ...change });
  const { text: reason, arguments: edits = {} } = written;
  const [opened, setOpened] = useState(false);
  const [sent, setSent] = useState(false);
  const { tool, options, task } = question;
  const input = tool?.input ?? "{}";
  const edit = opened || Object.keys(edits).length > 0 ? edited(input, edits) : undefined;
  const worded = options.find(({ reply }) => reply === "text");
  // A question can be long, as a plan is.
  const [heading = "", ...rest] = !tool ? question.text.split("\n") : [question.text];
  const body = rest.join("\n").trim();
  const deny = options.find(({ reply }) => reply === "deny");

  const answer = async ({ reply }: Option, choice?: string) => {
    setSent(true);
    const changed = reply === "deny" ? undefined : edit?.input;
    const heard =
      choice === undefined && (reply === "text" || (tool !== undefined && (reply === "deny" || (question.suggests && changed))));
    const send = () =>
      store.host.call("answer", { id: question.id, reply, text: heard ? reason.trim() : choice, input: changed });
    // Words that this answer does not carry go on to the prompt.
    if (await store.attempt(() => copy.sendAnswer(written, heard ? blank : { ...blank, text: reason }, send)))
      store.focusComposer();
    else setSent(false);
  };
  const editedLabel = question.suggests ? "Deny, and suggest this" : "Allow as edited";
  const button = (option: Option) => (
    <Button
      key={option.reply}
      look={
        option === (worded && reason.trim() ? worded : options.find(({ reply }) => reply === "allow")) ? "primary" : "secondary"
      }
      disabled={sent || (option === worded && !reason.trim()) || (option !== deny && edit?.broken)}
      // The second half of a double click would land on the next question, unread.
      onClick={(event) => event.detail < 2 && void answer(option)}
    >
      {option.reply === "allow" && edit?.input ? editedLabel : option.label}
    </Button>
  );
  const toggleEdit = () => {
    if (edit) write({ arguments: {} });
    setOpened(!edit);
  };
  // A rule describes the call as it was asked, so it is not offered beside an edited one.
  const remembering = edit ? [] : options.filter(({ rules }) => rules?.length);
  return (
    <section class="question" aria-label="Waiting for your answer">
      <div class={tool?.diffs?.length ? "question-body with-diff" : "question-body"} tabIndex={0}>
        <h2>
          <Icon name={question.kind === "permission" ? "shield" : "question"} tone="warning" />
          <span class="grow">{tool ? visible(heading) : withCode(visible(heading))}</span>
          {behind > 0 && <span class="behind dim">{behind} more</span>}
        </h2>
        {body && <p class="text">{withCode(visible(body))}</p>}
        {tool && !edit && <Request tool={tool} />}
        {edit && (
          <ArgumentEditor
            input={input}
            edits={edits}
            onEdit={(next) => {
              setOpened(true);
              write({ arguments: next });
            }}
          />
        )}
        {question.why && <p class="why dim">Asked because {withCode(visible(question.why))}.</p>}
      </div>
      {worded &&
        question.choices?.map(({ id, name, description }) => (
          <button key={id} type="button" class="card" disabled={sent} onClick={() => void answer(worded, name)}>
            {visible(name)} <span class="dim">{description}</span>
          </button>
        ))}
      {worded && (
        <textarea
          class="field"
          rows={2}
          aria-label="Your answer"
          placeholder={`${worded.label} (Enter)`}
          value={reason}
          onInput={(event) => write({ text: event.currentTarget.value })}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
            event.preventDefault();
            if (reason.trim() && !sent) void answer(worded);
          }}
        />
      )}
      <div class="buttons">
        {options.filter(({ rules }) => !rules?.length).map(button)}
        {question.kind === "plan" && task && (
          <Button look="quiet" icon="edit" onClick={() => void store.intend("editPlan", { task })}>
            Edit the plan
          </Button>
        )}
        {question.editable && (
          <Button look="quiet" icon={edit ? "discard" : "edit"} onClick={toggleEdit}>
            {edit ? "Discard edits" : "Edit arguments"}
          </Button>
        )}
      </div>
      {groupByRules(remembering).map(([rules, alike], i) => (
        <div key={i} class="remember" role="group" aria-label={`Remember ${rules.join(", ")}`}>
          <div class="rules buttons">
            <span class="dim">Remember</span>
            {rules.map((rule) => (
              <code key={rule}>{visible(rule)}</code>
            ))}
          </div>
          <div class="buttons">{alike.map(button)}</div>
        </div>
      ))}
      {deny && tool && (
        <input
          class="field"
          aria-label="Reason for denying"
          placeholder="Deny with a reason (Enter)"
          value={reason}
          onInput={(event) => write({ text: event.currentTarget.value })}
          onKeyDown={(event) => event.key === "Enter" && !event.isComposing && !sent && void answer(deny)}
        />
      )}
    </section>
  );
}

/** Options that would store the same rules show them once. */
function groupByRules(options: Option[]): [string[], Option[]][] {
  const key = ({ rules }: Option) => JSON.stringify(rules);
  const distinct = new Map(options.map((option) => [key(option), option.rules ?? []]));
  return [...distinct].map(([shared, rules]) => [rules, options.filter((option) => key(option) === shared)]);
}

/** What is asked for: the diff of an edit, with its arguments folded, or else the arguments. */
function Request({ tool }: { tool: ToolCall }) {
  const values = tool.input ? <ArgumentList input={tool.input} /> : null;
  if (!tool.diffs?.length) return values;
  return (
    <>
      {tool.diffs.map((diff, i) => (
        <Diff key={i} diff={diff} />
      ))}
      {values && (
        <details>
          <summary class="link">Arguments</summary>
          {values}
        </details>
      )}
    </>
  );
}
