import { render } from "preact";
import "../../webview/base.css";
import { host, keep } from "./host";
import { SettingsPage } from "./SettingsPage";
import "./settings.css";

const root = document.getElementById("root");
let refreshes = 0;
host.on("refresh", ({ folder, name }) => {
  host.folder = folder;
  keep("folder", folder);
  if (root) render(<SettingsPage name={name} refreshes={++refreshes} />, root);
});
host.start();
