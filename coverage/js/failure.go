package js

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"lanehand/coverage"
)

// thrown is an error as the recorder describes it.
type thrown struct {
	Message, Detail, Stack string
	// File and Line are set when a compiler names the place.
	File string
	Line int
}

type failurePatterns struct {
	// compiler finds a file and line in the messages of Babel, Oxc, TypeScript and esbuild. frame finds them in a stack.
	compiler, frame *regexp.Regexp
}

var patterns = sync.OnceValue(func() failurePatterns {
	return failurePatterns{
		compiler: regexp.MustCompile(`(?m)^(?:SyntaxError: )?(.+?\.\w+): .*\((\d+):\d+\):?$|─\[ ?(.+?):(\d+):\d+ ?\]|^(.+?):(\d+):\d+(?: - error|: ERROR)`),
		frame:    regexp.MustCompile(`(?m)^\s*at (?:[^(\n]* \((.+):(\d+):\d+\)|(?:async )?(.+):(\d+):\d+)$`),
	}
})

func (r *run) failure(o *outcome) *coverage.Failure {
	f := &coverage.Failure{Message: "failed", File: o.File, Line: o.Line}
	var output []string
	for i, e := range o.Errors {
		message, stack := plain(e.Message), plain(e.Stack)
		if e.Detail != "" {
			message += "\n" + plain(e.Detail)
		}
		if output = append(output, message, strings.Join(r.ownFrames(stack), "\n")); i > 0 {
			continue
		}
		f.Message = cmp.Or(message, f.Message)
		places := append(patterns().compiler.FindAllStringSubmatch(message, -1), patterns().frame.FindAllStringSubmatch(stack, -1)...)
		for _, place := range append([][]string{{"", e.File, strconv.Itoa(e.Line)}}, places...) {
			if file, line := r.locate(place); file != "" {
				f.File, f.Line = file, line
				break
			}
		}
	}
	f.Output = strings.TrimSpace(strings.Join(append(output, plain(o.Printed)), "\n"))
	return f
}

func plain(text string) string {
	return strings.TrimSpace(coverage.Uncoloured(text))
}

func (r *run) ownFrames(stack string) []string {
	var frames []string
	for _, place := range patterns().frame.FindAllStringSubmatch(stack, -1) {
		if file, _ := r.locate(place); file != "" {
			frames = append(frames, "    "+strings.TrimSpace(place[0]))
		}
	}
	return frames
}

// locate returns the file and line among a pattern's groups, if that is a file of the project.
func (r *run) locate(groups []string) (string, int) {
	for i := 1; i < len(groups); i += 2 {
		file := groups[i]
		if address, err := url.Parse(file); err == nil && address.Scheme == "file" {
			file = address.Path
		}
		if !filepath.IsAbs(file) {
			file = filepath.Join(r.w.Abs(r.project.Dir), file)
		}
		if line, _ := strconv.Atoi(groups[i+1]); line > 0 && isOwn(r.w, file) && coverage.Exists(file) {
			return file, line
		}
	}
	return "", 0
}
