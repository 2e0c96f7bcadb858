import * as vscode from "vscode";
import type { Hunk, Review, ReviewAction, ReviewFile } from "@protocol";
import type { Context } from "../core/context";
import { dotted, withoutIcons } from "../core/words";
import type { Edits } from "./edits";
import { locate, sideScheme } from "./sides";
import type { Reviews } from "./store";

/** Puts each hunk's verdict and buttons above it. */
export function registerLenses(context: Context, reviews: Reviews, edits: Edits): void {
  const provider: vscode.CodeLensProvider = {
    onDidChangeCodeLenses: reviews.onDidChange,
    provideCodeLenses(document) {
      const { active } = reviews;
      const found = locate(active, document.uri);
      if (!active || found?.side !== "current") return [];
      const { file } = found;
      const at = (range: vscode.Range, commands: vscode.Command[]) =>
        commands.map((command) => new vscode.CodeLens(range, { ...command, title: spaced(command.title) }));
      return [
        ...at(
          new vscode.Range(0, 0, 0, 0),
          notes(file).map((note) => label(`$(info) ${note}`)),
        ),
        ...file.hunks.flatMap((hunk) => {
          const { start } = edits.range(document, hunk);
          return at(new vscode.Range(start, start), hunkCommands(active.review, file, hunk));
        }),
      ];
    },
  };
  context.own(vscode.languages.registerCodeLensProvider([{ scheme: "file" }, { scheme: sideScheme }], provider));
}

/** What the diff does not show, and no hunk says itself. */
function notes({ binary, oldPath, notes, hunks }: ReviewFile): string[] {
  const unsaid = binary ? [] : notes.filter((note) => !hunks.some(({ patch }) => patch.trim() === note));
  return oldPath ? [`renamed from ${oldPath}`, ...unsaid] : unsaid;
}

function hunkCommands(review: Review, file: ReviewFile, hunk: Hunk): vscode.Command[] {
  const state = dotted(
    !file.binary && !hunk.patch.startsWith("@@") && hunk.patch.trim(),
    hunk.verdict === "accepted" && (hunk.yours ? "$(edit) Your edit" : "$(pass-filled) Accepted"),
    hunk.verdict === "rejected" && "$(circle-slash) Rejected",
    hunk.conflict && "$(warning) Changed again after the agent",
    review.busy
      ? "$(sync) The agent is working"
      : review.round > 1 && hunk.round === review.round && !hunk.yours && `$(sparkle) New in round ${hunk.round}`,
  );
  const offered = buttons[hunk.verdict].filter(([action]) => hunk.actions.includes(action));
  return [
    ...(state ? [label(state)] : []),
    ...offered.map(([action, title]) => ({ title, command: `lanehand.review.${action}Hunk`, arguments: [{ file, hunk }] })),
    ...testedLabel(hunk),
  ];
}

/** It follows the buttons, which must not move under the pointer when a result arrives. */
function testedLabel({ tested, untested = [] }: Hunk): vscode.Command[] {
  if (!tested) return [];
  return [label(`${untested.length > 0 ? "$(warning)" : "$(beaker)"} ${withoutIcons(tested)}`)];
}

/** A lens drops a plain space after an icon. */
function spaced(title: string): string {
  return title.replaceAll(") ", ")\u00a0");
}

function label(title: string): vscode.Command {
  return { title, command: "" };
}

const buttons: Record<Hunk["verdict"], [ReviewAction, string][]> = {
  pending: [
    ["accept", "$(check) Accept"],
    ["reject", "$(close) Reject"],
    ["comment", "$(comment) Comment"],
  ],
  accepted: [
    ["reset", "Undo"],
    ["reject", "Reject"],
    ["comment", "Comment"],
  ],
  rejected: [
    ["reset", "Restore"],
    ["comment", "Comment"],
  ],
};
