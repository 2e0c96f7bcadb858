package debug

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	ext "lanehand/protocol-ext"
)

// planJVM has the build tool start one test, and kotlin-debug-adapter, which serves Java too, attach to its JVM.
func planJVM(ctx context.Context, place Place, t target, launch ext.DebugLaunch, adapter []string) (plan, error) {
	adapter, err := place.adapterOr(adapter, "install it from conda-forge or from its releases, as it debugs Java too, "+
		"or name its command under [debug.jvm]", "kotlin-debug-adapter")
	if err != nil {
		return plan{}, err
	}
	p := plan{
		adapter: adapter, throwsWithin: true, rudimentary: true,
		filters: map[ext.Exceptions][]string{ext.StopAlways: {"C", "U"}},
	}
	if p.runner, err = p.aimAtFailure(ctx, place, t); err != nil {
		return plan{}, err
	}
	p.dir = p.runner.Dir
	p.holds = p.runner.Folder
	p.runner.Argv = append(p.runner.Argv, launch.Args...)
	for name, value := range launch.Env {
		p.runner.Env = append(p.runner.Env, name+"="+value)
	}
	p.launch = object{"hostName": "127.0.0.1", "timeout": requestLimit.Milliseconds(), "logLevel": "ERROR"}
	return p, nil
}

// layOutSources links the sources into a folder in the one layout that the adapter knows, and has it look there.
func (d *debuggee) layOutSources(folder string) error {
	d.links = map[string]string{}
	d.linked = map[string]string{}
	for file, alias := range d.plan.runner.Aliases {
		link := filepath.Join(folder, "src", "main", "java", alias)
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(file, link)); err != nil {
			return err
		}
		d.links[file] = link
		d.linked[link] = file
	}
	d.plan.launch["projectRoot"] = folder
	return nil
}

// instance matches how the JVM's debugging interface prints any object but a string.
var instance = regexp.MustCompile(`^instance of (?:\w+\.)*(\S+?) ?\(id=\d+\)$`)

// constant matches the names of the static fields that the adapter lists among an object's own.
var constant = regexp.MustCompile(`^([A-Z$][A-Z0-9_$]+|serialVersionUID|\$assertionsDisabled|modCount)$`)

// How much of an object is spelt out.
const (
	spelledDepth  = 4
	spelledFields = 8
)

// spell gives an object's type and what it holds, in place of its bare id.
func (d *debuggee) spell(ctx context.Context, v variable, depth int) string {
	kind := instance.FindStringSubmatch(v.value)
	if kind == nil {
		return v.value
	}
	if depth == 0 {
		return kind[1] + "{…}"
	}
	isArray := strings.HasSuffix(kind[1], "]")
	var parts []string
	for _, member := range d.variables(ctx, v.reference) {
		if constant.MatchString(member.name) || strings.HasPrefix(v.value, "instance of java.lang.") && !isArray && member.name != "value" {
			continue
		}
		if len(parts) == spelledFields || len(strings.Join(parts, "")) > valueBytes {
			parts = append(parts, "…")
			break
		}
		part := d.spell(ctx, member, depth-1)
		if !isArray {
			part = member.name + " = " + part
		}
		parts = append(parts, part)
	}
	return kind[1] + "{" + strings.Join(parts, ", ") + "}"
}
