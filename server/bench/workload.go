package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lanehand/server/e2e/harness"
)

// sizes are those of a workload at scale 1.
const (
	usualFiles   = 1000
	usualChanged = 10
	usualTests   = 200
	usualTasks   = 100
	usualEntries = 200
	testsAFile   = 10
	filesAFolder = 20
)

// workload fills a project with files from Go's own distribution, and a generated module whose tests are quick to run.
// Its agent's prompts "do-edit" and "do-task" change every 40th line of some of those files, and "do-code" one tested function.
func workload(b *bench, scale int) *harness.Project {
	p := harness.NewProject(b, "", map[string]string{"go.mod": "module work\n\ngo 1.22\n"})
	root := strings.TrimSpace(p.Run("go", "env", "GOROOT"))
	var all, long []string
	harness.Must(b, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(name, ".go") {
			all = append(all, name)
		}
		return err
	}))
	for i := range usualFiles * scale {
		name := all[i*len(all)/(usualFiles*scale)]
		text := readFile(b, root, name)
		// Go's tools pass over a folder whose name starts with an underscore.
		p.Write("_go/"+name, text)
		if lines := strings.Count(text, "\n"); lines >= 200 && lines < 600 {
			long = append(long, "_go/"+name)
		}
	}
	p.Write("../changed", strings.Join(slices.Compact(long)[:usualChanged*scale], "\n"))
	for file := range usualTests * scale / testsAFile {
		name := fmt.Sprintf("p%d/f%d", file/filesAFolder, file)
		tests := "package p\n\nimport \"testing\"\n"
		for i := range testsAFile {
			tests += fmt.Sprintf("\nfunc TestF%d_%d(t *testing.T) { F%[1]d_%[2]d(1) }\n", file, i)
		}
		p.Write(name+".go", functions(file, 0))
		p.Write(name+"_test.go", tests)
	}
	edit := fmt.Sprintf("run xargs sed -i '0~40s|$| // changed|' < %s/changed\n", p.Work)
	p.Write("../agent.script", "on do-edit\n"+edit+"say Edited.\non do-task\n"+edit+reportDone+"on do-code\nrun sed -i '4s|$| + 1|' p0/f2.go\n"+
		"on do-talk\n"+strings.Repeat("think Looking at the module.\nread go.mod\n", usualEntries*scale/2)+holdToken+"on\nsay Done.\n")
	p.AddSettings("[testing]\nregimen = 'none'\n[commit]\nmode = 'generated'\n")
	p.Env = p.Env.With("PATH=" + p.Env.Get("PATH") + ":" + filepath.Join(os.Getenv("LANEHAND_TOOLS"), "delve", "bin"))
	p.Write(".gitignore", "token\n")
	p.Run("git", "add", "-A")
	p.Run("git", "-c", "gc.auto=0", "commit", "-qm", "Files")
	return p
}

// functions is a source file of the generated module. Its first function, whose statement is on line 4, adds the value.
func functions(file, value int) string {
	text := "package p\n"
	for i := range testsAFile {
		text += fmt.Sprintf("\nfunc F%d_%d(n int) int {\n\treturn n + %d\n}\n", file, i, value)
		value = 0
	}
	return text
}
