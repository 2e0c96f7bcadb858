import type * as vscode from "vscode";
import { registerConversation } from "./conversation";
import { Context } from "./core/context";
import { createClient } from "./core/server";

export function activate(extension: vscode.ExtensionContext): void {
  const context = new Context(extension, createClient(extension));
  registerConversation(context);
  void context.attempt(() => context.connect());
}
