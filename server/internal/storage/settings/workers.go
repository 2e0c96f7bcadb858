package settings

import (
	"cmp"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	ext "lanehand/protocol-ext"
	"lanehand/server/atomicfile"
)

// Worker is another machine that runs queues. It has one of SSH, Command and Kubernetes.
type Worker struct {
	// SSH is a destination as the user's ssh takes it.
	SSH string `toml:"ssh"`
	// Command is a prefix, to which the program to run there is added.
	Command    []string    `toml:"command" check:"argv"`
	Kubernetes *Kubernetes `toml:"kubernetes"`
	// Program is the path of Lanehand there. Over SSH, ours is put there if this is absent.
	Program string `toml:"program"`
	// Env names the variables, such as an API key, that are sent with each task.
	Env []string `toml:"env"`
	// Slots bounds the tasks that run there at once, and offers that many to the Manager.
	Slots int `toml:"slots" check:"positive"`
	// Patience is how long either end waits for the other, once the link is down.
	Patience string `toml:"patience" check:"duration"`
}

// Kubernetes describes the Job of each queue.
type Kubernetes struct {
	Image     string `toml:"image" check:"required"`
	Namespace string `toml:"namespace"`
	Context   string `toml:"context"`
	// Secret names one whose keys become the container's variables.
	Secret string `toml:"secret"`
	// Resources are the container's, and Pod has further fields of the Pod's spec.
	Resources map[string]any `toml:"resources"`
	Pod       map[string]any `toml:"pod"`
	// StartWithin is how long a Pod may take to be scheduled and to get its image.
	StartWithin string `toml:"start_within" check:"duration"`
}

// Wait is Patience as a duration.
func (w Worker) Wait() time.Duration { return durationOr(w.Patience, 12*time.Hour) }

// Wait is StartWithin as a duration.
func (k Kubernetes) Wait() time.Duration { return durationOr(k.StartWithin, 5*time.Minute) }

func durationOr(text string, usual time.Duration) time.Duration {
	given, _ := time.ParseDuration(text)
	return cmp.Or(given, usual)
}

// Worker returns the worker of a name, or says what is wrong with it.
func (s Settings) Worker(name string) (Worker, error) {
	w, known := s.Workers[name]
	if !known {
		names := cmp.Or(strings.Join(slices.Sorted(maps.Keys(s.Workers)), ", "), "none")
		return w, ext.Errorf(ext.NotFound, "there is no worker %q; add [workers.%[1]s] to your settings, which name: %s", name, names)
	}
	if valid, _ := regexp.MatchString(`^[\w-]{1,24}$`, name); !valid {
		return w, ext.Errorf(ext.Invalid, "%q cannot name a worker: use up to 24 letters, digits, - and _", name)
	}
	ways := []bool{w.SSH != "", len(w.Command) > 0, w.Kubernetes != nil}
	if len(slices.DeleteFunc(ways, func(given bool) bool { return !given })) != 1 {
		return w, ext.Errorf(ext.Invalid, "[workers.%s] must have exactly one of ssh, command and kubernetes", name)
	}
	return w, nil
}

// ForWorker returns a settings file with the rules that a task is held to, and nothing else of the user's.
// The worker schedules and commits nothing, so its limits are out of reach.
func (s Settings) ForWorker() (string, error) {
	tasks := Tasks{MaxRunning: math.MaxInt32, MaxInReview: math.MaxInt32, Reviewer: s.Tasks.Reviewer}
	file, err := toml.Marshal(map[string]any{
		"permissions": table(s.Permissions), "sandbox": table(s.Sandbox), "testing": table(s.Testing),
		"worktree": table(Worktree{Setup: s.Worktree.Setup}), "tasks": table(tasks),
		"commit": table(defaults().Commit), "notify": table(Notify{}), "manager": map[string]bool{"enabled": false},
	})
	return string(file), err
}

// table leaves out empty texts and lists, which a file cannot have.
func table(section any) map[string]any {
	values := map[string]any{}
	for field, value := range reflect.ValueOf(section).Fields() {
		key := field.Tag.Get("toml")
		switch kind := value.Kind(); {
		case kind == reflect.Struct:
			values[key] = table(value.Interface())
		case kind != reflect.String && kind != reflect.Slice, value.Len() > 0:
			values[key] = value.Interface()
		}
	}
	return values
}

// Adopt makes a file from ForWorker the settings of the project in the scope's folder, and trusts them.
func Adopt(scope Scope, file string) error {
	path := filepath.Join(scope.Dir, projectFile)
	have, _ := os.ReadFile(path)
	if string(have) != file {
		if err := atomicfile.Write(path, []byte(file), 0o600); err != nil {
			return err
		}
	}
	project, err := read(path)
	if err != nil || scope.trustOf(project).Trusted {
		return err
	}
	return scope.grant(project)
}
