// Serves the js-debug that VS Code bundles as its stand-alone release does: node host.cjs EXTENSION PORT ADDRESS.
// No package registry has that release. The debugger is the real one, and only the editor around it is made up.
"use strict";

const Module = require("node:module");
const { connect, createServer } = require("node:net");
const { tmpdir } = require("node:os");

const [extensionPath, port, address] = process.argv.slice(2);

/** Stands for each part of the editor that debugging does not need. */
const nothing = new Proxy(function () {}, {
  get: (_, key) => (key === "then" ? undefined : key === Symbol.toPrimitive ? () => "" : nothing),
  apply: () => nothing,
  construct: () => ({}),
});

function only(members) {
  return Object.setPrototypeOf(members, new Proxy({}, { get: () => nothing }));
}

/** The configurations of the sessions that have no connection yet, and the connection of the first. */
const waiting = [{ type: "pwa-node", request: "launch" }];
let first;
let sessions;

const editor = only({
  l10n: { t: String },
  EventEmitter: class {
    event = nothing;
    fire() {}
  },
  DebugAdapterNamedPipeServer: class {
    constructor(path) {
      this.path = path;
    }
  },
  workspace: only({ getConfiguration: () => only({ get() {} }), workspaceFolders: undefined }),
  debug: only({
    registerDebugAdapterDescriptorFactory: (_, factory) => (sessions = factory),
    startDebugging(_, configuration) {
      waiting.push(configuration);
      const request = JSON.stringify({ seq: 0, type: "request", command: "startDebugging", arguments: { configuration } });
      first.write(`Content-Length: ${Buffer.byteLength(request)}\r\n\r\n${request}`);
    },
  }),
});

/** Passes on whole messages, so that a request of ours never lands inside one. */
function relay(from, to) {
  let held = Buffer.alloc(0);
  from.on("data", (data) => {
    held = Buffer.concat([held, data]);
    for (;;) {
      const header = /^Content-Length: (\d+)\r\n\r\n/.exec(held.toString("latin1", 0, 40));
      const size = header ? header[0].length + Number(header[1]) : Infinity;
      if (held.length < size) return;
      to.write(held.subarray(0, size));
      held = held.subarray(size);
    }
  });
}

const load = Module._load;
Module._load = (name, ...rest) => (name === "vscode" ? editor : load(name, ...rest));
require(extensionPath).activate(only({ subscriptions: [], extensionPath, storagePath: tmpdir() }));

let count = 0;
createServer(async (client) => {
  first ??= client;
  const { path } = await sessions.createDebugAdapterDescriptor({ id: String(++count), configuration: waiting.shift() });
  const adapter = connect(path);
  client.pipe(adapter);
  relay(adapter, client);
}).listen(Number(port), address);
