import { render } from "preact-render-to-string";
import type { Report, ReportSpan } from "@protocol";
import { clip, count, dotted, moment } from "../core/words";
import { cost, duration, tokens } from "./words";

const mostRows = 500;

/** The report as a page that can run and fetch nothing. The timeline is an image, in which an SVG has no powers either. */
export function reportPage(report: Report): string {
  const nonce = crypto.randomUUID();
  const policy = `default-src 'none'; img-src data:; style-src 'nonce-${nonce}'; base-uri 'none'; form-action 'none'`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<title>Task Report</title>
<style nonce="${nonce}">${style}</style>
</head>
<body>${render(<Body report={report} />)}</body>
</html>`;
}

function Body({ report }: { report: Report }) {
  const { from, to, lanes, picture, outcomes, changes, questions, usage, managerUsage, managerShare, managerCalls } = report;
  const share = managerShare === undefined ? "share unknown" : `${(100 * managerShare).toFixed(1)}% of all tokens`;
  return (
    <main>
      <h1>Task Report</h1>
      <p class="dim">{lanes.length > 0 ? `From ${moment(from)}, for ${duration(to - from)}` : "No task has run yet."}</p>
      {lanes.length > 0 && (
        <img alt="When each queue ran which task" src={`data:image/svg+xml;base64,${Buffer.from(picture).toString("base64")}`} />
      )}
      <dl>
        <dt>Outcomes</dt>
        <dd>
          {dotted(...Object.entries(outcomes).map(([state, tasks]) => `${tasks} ${state === "review" ? "in review" : state}`)) ||
            "none"}
        </dd>
        <dt>In all</dt>
        <dd>{dotted(tokens(usage), cost(usage))}</dd>
        <dt>The Manager</dt>
        <dd>{dotted(count(managerCalls, "call"), managerCalls > 0 && dotted(tokens(managerUsage), share))}</dd>
      </dl>
      <Table
        title="Open questions"
        heads={["Task", "Question"]}
        rows={questions.map(({ task = "", text }) => [task, clip(text, 1000)])}
      />
      <Table
        title="Tasks"
        heads={["Task", "Title", "Queue", "State", "Worked", "Result"]}
        rows={lanes.flatMap(({ queue, spans }) =>
          spans.map((span) => [span.task, span.title, queue, span.state, duration(span.milliseconds), resultOf(span)]),
        )}
      />
      <Table
        title="Decisions"
        heads={["Change", "Reason", "By"]}
        rows={changes.map(({ text, reverted, reason, by }) => [reverted ? `${text} (reverted)` : text, reason, by])}
      />
    </main>
  );
}

function resultOf({ tests, cause, summary }: ReportSpan): string {
  return clip([tests?.text, cause, summary].filter(Boolean).join("\n"), 1000);
}

function Table({ title, heads, rows }: { title: string; heads: string[]; rows: string[][] }) {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {rows.length === 0 ? (
        <p class="dim">None.</p>
      ) : (
        <table>
          <tr>
            {heads.map((head) => (
              <th key={head}>{head}</th>
            ))}
          </tr>
          {rows.slice(0, mostRows).map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </table>
      )}
      {rows.length > mostRows && (
        <p class="dim">
          <code>lanehand report --json</code> has {rows.length - mostRows} more.
        </p>
      )}
    </section>
  );
}

const style = `
main { max-width: 960px; margin: 24px auto; line-height: 1.5; }
h1 { margin: 0; font-size: 1.7em; font-weight: 600; }
h2 { margin: 24px 0 4px; font-size: 1.15em; font-weight: 600; }
p { margin: 0 0 16px; }
.dim, dt, th { color: var(--vscode-descriptionForeground); font-weight: 400; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 24px; }
dd { margin: 0; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 3px 16px 3px 0; text-align: start; vertical-align: top; white-space: pre-wrap; overflow-wrap: break-word; }
td { max-width: 480px; border-top: 1px solid color-mix(in srgb, var(--vscode-foreground) 16%, transparent); }
`;
