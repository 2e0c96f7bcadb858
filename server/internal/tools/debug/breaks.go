package debug

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	ext "lanehand/protocol-ext"
)

// breakpoint is on a line of a file, or else on a function.
type breakpoint struct {
	// place is as the caller wrote it.
	place, file    string
	line           int
	condition, log string
	// told is true once any trouble with it has been reported.
	told bool
}

func (d *debuggee) parseBreak(spec string) (b breakpoint, err error) {
	parts := regexp.MustCompile(`(?s)^\s*(?:(.+?):(\d+)|(\S+))(?:\s+if\s+(.+?))?(?:\s+log\s+(.+))?\s*$`).FindStringSubmatch(spec)
	if parts == nil {
		return b, ext.Errorf(ext.Invalid, "%q is no breakpoint; write FILE:LINE or a function's name, and then `if CONDITION` or `log TEXT {EXPRESSION}`", spec)
	}
	b = breakpoint{place: cmp.Or(parts[3], parts[1]+":"+parts[2]), condition: parts[4], log: parts[5]}
	if parts[1] == "" && b.log != "" {
		return b, ext.Errorf(ext.Invalid, "a log point needs FILE:LINE, not a function's name")
	}
	if parts[1] != "" {
		b.line, _ = strconv.Atoi(parts[2])
		b.file, err = d.find(parts[1])
	}
	return b, err
}

func (b breakpoint) samePlace(other breakpoint) bool {
	return b.file == other.file && b.line == other.line && (b.file != "" || b.place == other.place)
}

// noteBreaks applies changes to our own list, all or none.
func (d *debuggee) noteBreaks(changes ext.DebugBreaks) error {
	if !slices.Contains([]ext.Exceptions{"", ext.StopAlways, ext.StopUncaught, ext.StopNever}, changes.Exceptions) {
		return ext.Errorf(ext.Invalid, "exceptions is always, uncaught or never, not %q", changes.Exceptions)
	}
	breaks := slices.Clone(d.breaks)
	for i, spec := range slices.Concat(changes.Remove, changes.Add) {
		if spec == "all" && i < len(changes.Remove) {
			breaks = nil
			continue
		}
		b, err := d.parseBreak(spec)
		if err != nil {
			return err
		}
		if breaks = slices.DeleteFunc(breaks, b.samePlace); i >= len(changes.Remove) {
			breaks = append(breaks, b)
		}
	}
	d.breaks, d.exceptions = breaks, cmp.Or(changes.Exceptions, d.exceptions)
	return nil
}

func (d *debuggee) changeBreaks(ctx context.Context, changes ext.DebugBreaks) error {
	before := d.allBreaks()
	if err := d.noteBreaks(changes); err != nil {
		return err
	}
	ctx, cancel := limited(ctx)
	defer cancel()
	return d.sendBreaks(ctx, before)
}

// allBreaks adds our own to the caller's.
func (d *debuggee) allBreaks() []breakpoint {
	all := slices.Clone(d.breaks)
	for _, spec := range append(slices.Clone(d.plan.traps[d.exceptions]), d.entry) {
		if b, err := d.parseBreak(spec); err == nil && !slices.ContainsFunc(all, b.samePlace) {
			b.told = true
			all = append(all, b)
		}
	}
	return all
}

// sendBreaks gives the adapter all breakpoints of each file that has or had any, and the functions and exception filters.
func (d *debuggee) sendBreaks(ctx context.Context, before []breakpoint) error {
	all, files := slices.DeleteFunc(d.allBreaks(), d.refuses), []string{}
	for _, b := range slices.Concat(all, before) {
		if !slices.Contains(files, b.file) && d.lacks(b) == "" {
			files = append(files, b.file)
		}
	}
	for _, file := range files {
		mine, wire := slices.DeleteFunc(slices.Clone(all), func(b breakpoint) bool { return b.file != file }), []object{}
		for _, b := range mine {
			wire = append(wire, object{"line": b.line, "name": b.place, "condition": b.condition, "logMessage": b.log})
		}
		command := map[bool]string{true: "setFunctionBreakpoints", false: "setBreakpoints"}[file == ""]
		set, err := d.conn.Call(ctx, command, object{"source": object{"path": cmp.Or(d.links[file], file), "name": filepath.Base(file)}, "breakpoints": wire})
		if err != nil {
			return err
		}
		for i, b := range mine {
			got := set.Get("breakpoints." + itoa(i))
			switch line := int(got.Get("line").Int()); {
			case b.told, d.plan.bindsLate && !got.Get("verified").Bool():
			case !got.Get("verified").Bool():
				d.notes = append(d.notes, fmt.Sprintf("The breakpoint %s is not set: %s", b.place, cmp.Or(got.Get("message").Str, "there is no code there, or not yet")))
			case b.file != "" && line != 0 && line != b.line:
				d.notes = append(d.notes, fmt.Sprintf("%s has no code, so its breakpoint is on line %d.", b.place, line))
			}
		}
	}
	for i := range d.breaks {
		d.breaks[i].told = true
	}
	filters := []string{}
	for _, offered := range d.offers.Get("exceptionBreakpointFilters.#.filter").Array() {
		if slices.Contains(d.plan.filters[d.exceptions], offered.Str) {
			filters = append(filters, offered.Str)
		}
	}
	_, err := d.conn.Call(ctx, "setExceptionBreakpoints", object{"filters": filters})
	// That adapter sets the filters, and then fails to word its reply.
	if d.plan.rudimentary {
		return context.Cause(ctx)
	}
	return err
}

// lacks says why the adapter cannot keep to a breakpoint, or is "". Given one with a condition, it would always stop.
func (d *debuggee) lacks(b breakpoint) string {
	switch {
	case b.file == "" && !d.offers.Get("supportsFunctionBreakpoints").Bool():
		return "needs FILE:LINE"
	case b.condition != "" && !d.offers.Get("supportsConditionalBreakpoints").Bool():
		return "has no conditions"
	case b.log != "" && !d.offers.Get("supportsLogPoints").Bool():
		return "has no log points"
	}
	return ""
}

// refuses also tells the caller, once.
func (d *debuggee) refuses(b breakpoint) bool {
	lack := d.lacks(b)
	if lack != "" && !b.told {
		d.notes = append(d.notes, fmt.Sprintf("The breakpoint %s is not set: this debugger %s.", b.place, lack))
	}
	return lack != ""
}

func (d *debuggee) listBreaks() string {
	listed := []string{}
	for _, b := range d.breaks {
		listed = append(listed, strings.TrimSuffix(strings.TrimSuffix(b.place+" if "+b.condition, " if ")+" log "+b.log, " log "))
	}
	return fmt.Sprintf("Breakpoints: %s. Exceptions stop it: %s.", cmp.Or(strings.Join(listed, "; "), "none"), d.exceptions)
}
