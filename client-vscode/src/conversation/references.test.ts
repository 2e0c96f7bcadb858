import path from "node:path";
import { expect, test } from "vitest";
import { localPath } from "./localPath";
import { fileInLink, fileInText, splitAtFiles, webAddress } from "./references";

test.each([
  ["main.go", { path: "main.go" }],
  ["src/a b.ts:12:3", { path: "src/a b.ts", line: 12 }],
  ["a.py:4-9", { path: "a.py", line: 4 }],
  ["a.py#L4-L9", { path: "a.py", line: 4 }],
  [String.raw`C:\work\a.cs:7`, { path: String.raw`C:\work\a.cs`, line: 7 }],
  ["1.25", undefined],
  ["word", undefined],
  ["run()", undefined],
  ["https://example.com/a.go", undefined],
])("the file in %s", (text, file) => {
  expect(fileInText(text)).toEqual(file);
});

test.each([
  ["file:///work/a.go#L2", { path: "/work/a.go", line: 2 }],
  ["file:///c:/work/a.go", { path: "c:/work/a.go" }],
  ["Makefile", { path: "Makefile" }],
  ["file://host/share/a.go", undefined],
  ["#heading", undefined],
])("the file behind a link to %s", (target, file) => {
  expect(fileInLink(target)).toEqual(file);
});

test("splitting prose keeps every character, and leaves punctuation out of a file", () => {
  const prose = 'In (a/b.go:3), "c.ts" and d.md... Done.';
  const parts = splitAtFiles(prose);
  expect(parts.map(({ text }) => text).join("")).toBe(prose);
  expect(parts.flatMap(({ file }) => file?.path ?? [])).toEqual(["a/b.go", "c.ts", "d.md"]);
});

test("only http and https are web addresses", () => {
  const targets = [
    "HTTPS://example.com/a?b=%26",
    "http://example.com",
    "command:x",
    " javascript:x",
    "file:///a",
    "//example.com",
    "",
  ];
  expect(targets.flatMap((target) => webAddress(target) ?? [])).toEqual(["https://example.com/a?b=%26", "http://example.com/"]);
});

test("a path on another machine's share is never looked at", () => {
  expect(localPath("C:\\work", "//other/share/a.go", path.win32)).toBeUndefined();
  expect(localPath("C:\\work", String.raw`\\?\UNC\other\share\a.go`, path.win32)).toBeUndefined();
  expect(localPath("C:\\work", "src/a.go", path.win32)).toBe(String.raw`C:\work\src\a.go`);
  expect(localPath(String.raw`\\own\share\work`, "a.go", path.win32)).toBe(String.raw`\\own\share\work\a.go`);
});
