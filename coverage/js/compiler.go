package js

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"lanehand/coverage"
)

// compiler is the project's own tsc, for one configuration.
type compiler struct {
	w      *coverage.Workspace
	config string
}

func (c compiler) run(ctx context.Context, args ...string) (string, error) {
	program := installed(c.w, path.Dir(c.config), tsc)
	ours := []string{program, "--project", c.w.Abs(c.config), "--pretty", "false"}
	command := c.w.Command(".", slices.Concat(nodeCommand(c.w), ours, args)...)
	var output strings.Builder
	command.Stdout = &output
	err := coverage.Exec(ctx, command)
	return output.String(), err
}

// references returns the configurations that this one refers to, and whether it has files of its own.
func (c compiler) references(ctx context.Context) (configs []string, hasFiles bool) {
	// What is wrong with the file comes out when it is checked.
	text, _ := os.ReadFile(c.w.Abs(c.config))
	if !bytes.Contains(text, []byte(`"references"`)) {
		return nil, true
	}
	shown, err := c.run(ctx, "--showConfig")
	if err != nil {
		return nil, true
	}
	for _, reference := range gjson.Get(shown, "references.#.path").Array() {
		config := path.Join(path.Dir(c.config), reference.Str)
		if path.Ext(config) != ".json" {
			config = path.Join(config, typeConfig)
		}
		if filepath.IsLocal(config) && coverage.Exists(c.w.Abs(config)) {
			configs = append(configs, config)
		}
	}
	return configs, gjson.Get(shown, "files.#").Int() > 0
}

var (
	typeError = regexp.MustCompile(`^(?:(\S.*?)\((\d+),\d+\): )?error (TS\d+: .*)`)
	// component is an import that only a framework's own checker can resolve.
	component = regexp.MustCompile(`^TS2307: [^']*'[^']*\.(vue|svelte|astro)'`)
)

// unbuilt starts the error of an import from a referenced project whose declarations have not been built.
const unbuilt = "TS6305:"

func (c compiler) check(ctx context.Context) (bool, []coverage.Failure, error) {
	cache := c.w.CacheOf(coverage.Project{Dir: path.Dir(c.config)})
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return false, nil, err
	}
	state := filepath.Join(cache, path.Base(c.config)+".tsbuildinfo")
	output, err := c.run(ctx, "--noEmit", "--emitDeclarationOnly", "false", "--incremental", "--tsBuildInfoFile", state)
	faults := c.diagnostics(output)
	if slices.ContainsFunc(faults, func(f coverage.Failure) bool { return strings.HasPrefix(f.Message, unbuilt) }) {
		// Those imports have no types, so the other errors may follow from that. A syntax error would have come alone.
		return false, nil, nil
	}
	// A compiler that fails with no diagnostic is itself broken.
	checked := err == nil || len(faults) > 0
	faults = slices.DeleteFunc(faults, func(f coverage.Failure) bool { return component.MatchString(f.Message) })
	return checked, faults, nil
}

func (c compiler) diagnostics(output string) []coverage.Failure {
	var faults []coverage.Failure
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		match := typeError.FindStringSubmatch(line)
		switch {
		case match != nil && match[1] == "":
			faults = append(faults, coverage.Failure{File: c.config, Message: match[3]})
		case match != nil:
			// The pattern matched digits.
			number, _ := strconv.Atoi(match[2])
			faults = append(faults, coverage.Failure{File: match[1], Line: number, Message: match[3]})
		case len(faults) > 0 && strings.HasPrefix(line, " "):
			faults[len(faults)-1].Message += "\n" + line
		}
	}
	return faults
}
