package share

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/rules/task"
)

// maxFile has room for a task's text, its summary and its goal.
const maxFile = 3 * ext.MaxText

// Read returns the plans in a project that are not the author's own. A file that cannot be read shows as such.
func Read(project string, reader Author) (plans []ext.SharedPlan, err error) {
	root, err := os.OpenRoot(project)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, err := fs.Glob(root.FS(), plansFolder+"/*/T*.md")
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Or(strings.Compare(path.Dir(a), path.Dir(b)), len(a)-len(b)) })
	for _, file := range files {
		developer := path.Base(path.Dir(file))
		if reader.owns(developer, file) {
			continue
		}
		if len(plans) == 0 || plans[len(plans)-1].Developer != developer {
			plans = append(plans, ext.SharedPlan{Developer: developer})
		}
		shared := readTask(root, file)
		shared.ID, shared.File = developer+"/"+strings.TrimSuffix(path.Base(file), ".md"), filepath.Join(project, file)
		plans[len(plans)-1].Tasks = append(plans[len(plans)-1].Tasks, shared)
	}
	return plans, err
}

func readTask(root *os.Root, file string) ext.SharedTask {
	unreadable := ext.SharedTask{Title: "(this file cannot be read as a task)", State: ext.TaskDraft}
	if info, err := root.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return unreadable
	} else if info.Size() > maxFile {
		return ext.SharedTask{Title: fmt.Sprintf("(this file is over the limit of %d MiB)", maxFile>>20), State: ext.TaskDraft}
	}
	text, _ := root.ReadFile(file)
	options, body, err := task.SplitDocument(string(text))
	var top header
	if err != nil || toml.Unmarshal([]byte(options), &top) != nil {
		return unreadable
	}
	return ext.SharedTask{Title: (&task.Task{Prompt: body}).Title(), State: cmp.Or(top.State, ext.TaskDraft), Goal: top.Goal, Summary: top.Summary}
}
