import { expect, test } from "vitest";
import { pageDocument } from "./document";

const assets = { source: "https://editor.example", script: "https://editor.example/a.js", style: "https://editor.example/a.css" };

function nonceOf(page: string): string | undefined {
  return /<script nonce="([^"]+)"/.exec(page)?.[1];
}

test("a page may load only its own script, style sheet and font", () => {
  const page = pageDocument(assets);
  expect(/Content-Security-Policy" content="([^"]*)"/.exec(page)?.[1]?.split("; ")).toEqual([
    "default-src 'none'",
    `script-src 'nonce-${nonceOf(page) ?? ""}'`,
    "style-src https://editor.example",
    "font-src https://editor.example",
    "base-uri 'none'",
    "form-action 'none'",
  ]);
});

test("each page has a nonce of its own", () => {
  expect(nonceOf(pageDocument(assets))).not.toBe(nonceOf(pageDocument(assets)));
});
