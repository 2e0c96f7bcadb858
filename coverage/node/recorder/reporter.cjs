// Writes the runner's events to the job's folder, a line each.
"use strict";

const { appendFileSync } = require("node:fs");
const { join } = require("node:path");

const events = join(process.env.LANEHAND_NODE_JOB ?? "", "events");

/** @param {object} event */
function send(event) {
  appendFileSync(events, JSON.stringify(event) + "\n");
}

/** @param {AsyncIterable<{ type: string, data: any }>} source */
module.exports = async function* report(source) {
  for await (const { type, data } of source) {
    if (type === "test:diagnostic") yield data.message.startsWith("Error") ? data.message + "\n" : "";
    if (!["test:start", "test:pass", "test:fail"].includes(type)) continue;
    const error = data.details?.error?.cause ?? data.details?.error;
    send({
      type,
      name: data.name,
      nesting: data.nesting,
      line: data.line,
      milliseconds: data.details?.duration_ms,
      suite: data.details?.type === "suite",
      skipped: Boolean(data.skip || data.todo),
      message: String(error?.message ?? error ?? ""),
      stack: String(error?.stack ?? ""),
    });
  }
  send({ type: "end" });
};
