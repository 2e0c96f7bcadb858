import { expect, test, vi } from "vitest";
import { RowTree } from "./tree";

// The editor reports no selection while it redraws.
const view = vi.hoisted(() => ({ visible: true, selection: [], reveal: vi.fn(() => Promise.resolve()) }));
vi.mock("vscode", () => ({
  window: { createTreeView: () => view },
  EventEmitter: class {
    fire = vi.fn();
  },
}));

test("a redraw does not reveal the highlighted row again", () => {
  const tree = new RowTree("sessions");
  for (const description of ["running", "idle"]) {
    tree.show([{ id: "S1", description }, { id: "S2" }]);
    tree.highlight("S1");
  }
  expect(view.reveal).toHaveBeenCalledTimes(1);
  tree.highlight("S2");
  expect(view.reveal).toHaveBeenCalledTimes(2);
});
