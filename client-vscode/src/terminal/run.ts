import * as vscode from "vscode";

/** Shows a terminal that runs one program, with no shell to misread its arguments. `ended` gives its exit code. */
export function runInTerminal(
  [shellPath, ...shellArgs]: string[],
  options: vscode.TerminalOptions,
): { terminal: vscode.Terminal; ended: Promise<number | undefined> } {
  const terminal = vscode.window.createTerminal({ ...options, shellPath, shellArgs });
  terminal.show();
  const ended = new Promise<number | undefined>((resolve) => {
    const listener = vscode.window.onDidCloseTerminal((closed) => {
      if (closed !== terminal) return;
      listener.dispose();
      resolve(closed.exitStatus?.code);
    });
  });
  return { terminal, ended };
}
