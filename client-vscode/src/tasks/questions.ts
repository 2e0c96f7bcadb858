import type { Option, QuestionKind, Reply } from "@protocol";
import type { Asked, Context } from "../core/context";
import { icon, type Row, RowTree } from "../core/tree";
import { badge, clip, count, dotted, firstLine, visible } from "../core/words";
import { replyFromRow, showQuestion } from "./answer";
import { pickFrom } from "./pick";
import { warning } from "./rows";

/** Questions: all that waits on the user, each with its answers beneath it. */
export function registerQuestions(context: Context): void {
  const tree = context.own(new RowTree("lanehand.tasks.questions"));
  const draw = () => {
    const open = context.questions;
    context.questionsInView = tree.view.visible;
    tree.view.badge = badge(open.length, count(open.length, "question"));
    tree.view.description = open.length > 0 ? `${open.length} waiting` : "";
    tree.show(open.map((asked) => questionRow(context, asked)));
  };
  context.onDidChange(draw);
  context.own(tree.view.onDidChangeVisibility(draw));

  let clicked = 0;
  context.command("question.reply", async (asked: Asked, option: Option) => {
    // The second half of a double click would land on the next question, unread.
    if (Date.now() - clicked < 500) return;
    clicked = Date.now();
    await replyFromRow(asked, option);
  });
  context.command("question.show", showQuestion);
  context.command("question.answer", async () => {
    const items = context.questions.map((asked) => ({ asked, label: label(asked), description: asker(context, asked) }));
    const { asked } = (await pickFrom(items, "Which question?", "Nothing waits on you.")) ?? {};
    if (!asked) return;
    const options = asked.question.options.map((option) => ({ label: option.label, option }));
    const picked = await pickFrom([...options, { label: "Show All of It", option: undefined }], label(asked), "");
    if (picked) await (picked.option ? replyFromRow(asked, picked.option) : showQuestion(asked));
  });
}

function questionRow(context: Context, asked: Asked): Row {
  const { repository, question } = asked;
  const id = `${repository.folder} ${question.id}`;
  const show = { title: "Show", command: "lanehand.question.show", arguments: [asked] };
  const answers = question.options.map((option) => ({
    id: `${id} ${option.reply}`,
    label: option.reply === "text" ? `${option.label}…` : option.label,
    description: visible(option.rules?.join(", ") ?? ""),
    iconPath: icon(replyIcons[option.reply]),
    command: { title: option.label, command: "lanehand.question.reply", arguments: [asked, option] },
  }));
  const plan =
    question.kind === "plan"
      ? [{ id: `${id} plan`, label: "Read and Edit the Plan", iconPath: icon("edit"), command: show }]
      : [];
  return {
    id,
    label: label(asked),
    description: asker(context, asked),
    tooltip: visible(clip([question.text, question.why].filter(Boolean).join("\n\n"), 2000)),
    iconPath: icon(kindIcons[question.kind], warning),
    command: show,
    children: [...plan, ...answers],
  };
}

function label({ question }: Asked): string {
  return visible(`${question.task ? `${question.task}: ` : ""}${firstLine(question.text)}`);
}

function asker(context: Context, { repository, question }: Asked): string {
  const title = repository.session(question.session)?.title.replace(`${question.task} `, "");
  return dotted(title, context.repositories.length > 1 && repository.name);
}

const kindIcons: Record<QuestionKind, string> = {
  permission: "shield",
  proceed: "warning",
  input: "question",
  question: "question",
  plan: "checklist",
  tests: "beaker",
  conflict: "git-merge",
  resume: "debug-pause",
};

const replyIcons: Record<Reply, string> = {
  allow: "check",
  always: "check-all",
  project: "check-all",
  deny: "close",
  text: "reply",
};
