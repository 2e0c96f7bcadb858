import type { Project } from "../e2e/harness";

const edit = "run sed -i '0~40s/$/ changed/' text/0/*";
const script = `
on Code
  run sed -i '4s/$/ + 1/' p0/sum.go
on Deliver
  ${edit}
  mcp task_report {"summary": "Edited."}
on Edit
  ${edit}
  say Edited.
on
  say Done.
`;

/** The sizes are those of the server's benchmark `interfaces`. */
export async function fill(project: Project, scale: number): Promise<void> {
  const files: Record<string, string> = { "go.mod": "module work\n\ngo 1.22\n" };
  const lines = (count: number, line: (n: number) => string) =>
    Array.from({ length: count }, (_, n) => line(n)).join("\n") + "\n";
  for (let i = 0; i < 1000 * scale; i++)
    files[`text/${Math.floor(i / (10 * scale))}/${i}.txt`] = lines(200, (n) => `line ${n} of ${i}`);
  for (let i = 0; i < 20 * scale; i++) {
    files[`p${Math.floor(i / 20)}/f${i}_test.go`] =
      `package p\n\nimport "testing"\n\n${lines(10, (n) => `func TestF${i}_${n}(t *testing.T) {}`)}`;
  }
  files["p0/sum.go"] = "package p\n\nfunc Sum(n int) int {\n\treturn n\n}\n";
  files["p0/sum_test.go"] = 'package p\n\nimport "testing"\n\nfunc TestSum(t *testing.T) { Sum(1) }\n';
  await project.commit(files);
  await project.useScriptedAgent(script, '[commit]\nmode = "generated"\n[testing]\nregimen = "none"\n');
  for (let i = 0; i < 100 * scale; i++)
    await project.lanehand("task", "add", "--goal", `Goal ${Math.floor(i / 10)}`, `Handle case ${i}`);
  await project.lanehand("test");
}
