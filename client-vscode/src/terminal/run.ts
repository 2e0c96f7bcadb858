import * as vscode from "vscode";

/** Shows a terminal that runs one program, with no shell to misread its arguments. */
export function runInTerminal([shellPath, ...shellArgs]: string[], options: vscode.TerminalOptions): vscode.Terminal {
  // The editor would otherwise run the program again when it restores the terminal after a restart.
  const terminal = vscode.window.createTerminal({ ...options, shellPath, shellArgs, isTransient: true });
  terminal.show();
  return terminal;
}

export function closed(terminal: vscode.Terminal): Promise<void> {
  return new Promise((resolve) => {
    const listener = vscode.window.onDidCloseTerminal((other) => {
      if (other !== terminal) return;
      listener.dispose();
      resolve();
    });
  });
}
