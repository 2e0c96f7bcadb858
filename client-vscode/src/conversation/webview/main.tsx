import { render } from "preact";
import { Host } from "../../webview/host";
import "../../webview/base.css";
import type { Intents, Pushes } from "../bridge";
import { App } from "./App";
import { Store } from "./store";
import "./app.css";
import "./composer/composer.css";
import "./markdown/markdown.css";
import "./question/question.css";
import "./session/session.css";
import "./tools/tools.css";
import "./transcript/transcript.css";

const root = document.getElementById("root");
if (root) render(<App store={new Store(new Host<Intents, Pushes>())} />, root);
