package policy

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script is what a piece of shell text would do.
type script struct {
	// parts each need a rule.
	parts []command
	// seen holds every reading of every part, for bans: `env A=1 /bin/git -C x push` is also `git push`.
	seen []command
	// writes are the files that output is sent to, and names those that any argument may mean. removes are the folders
	// that it may take files out of. The last two are noted only where some file is unkept.
	writes, names, removes []string
	// unclear says why no rule can vouch for the script, and opaque why not even its programs are known.
	unclear, opaque string
}

const (
	// maxCommand is far more than a command needs, even one that holds a file.
	maxCommand = 256 << 10
	// maxNesting bounds shells that run shells.
	maxNesting = 4
	// maxMoves bounds the changes of folder that are followed, each of which costs a look at the disk.
	maxMoves = 100
	// maxBrackets bounds the depth to which the parser can be made to recurse, and substitutions to be read again.
	maxBrackets = 1000
)

// reader walks a syntax tree in the order in which the shell would.
type reader struct {
	Judge
	script
	dir          string
	depth, moves int
}

func (j Judge) parse(text, dir string) script {
	r := reader{Judge: j, dir: dir}
	switch {
	case strings.TrimSpace(text) == "":
		r.opaque = "the agent does not say what it runs"
	case len(text) > maxCommand:
		r.opaque = fmt.Sprintf("the command is over the limit of %d KiB, too long to judge", maxCommand>>10)
	case strings.Count(text, "$(") > maxBrackets:
		r.opaque = "the command is too long to judge"
	default:
		r.readText(text)
	}
	return r.script
}

func (r *reader) readText(text string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || r.depth == maxNesting {
		r.opaque = "the command could not be parsed"
		// A shell runs the lines before the one that it cannot parse, so bans still apply to those.
		if file == nil || r.depth == maxNesting {
			return
		}
	}
	r.depth++
	syntax.Walk(file, func(node syntax.Node) bool {
		r.visit(node, text)
		return true
	})
	r.depth--
}

func (r *reader) visit(node syntax.Node, source string) {
	switch node := node.(type) {
	case *syntax.CallExpr:
		var c command
		for _, arg := range node.Args {
			c = append(c, readWord(arg, source))
		}
		r.call(r.potent(node.Assigns, source), c)
	case *syntax.DeclClause:
		if node.Variant.Value != "export" {
			r.unclear = "it declares variables"
		}
		if assigned := r.potent(node.Args, source); len(assigned) > 0 {
			r.parts = append(r.parts, append(literal(node.Variant.Value), assigned...))
		}
	case *syntax.Redirect:
		r.redirect(node, readWord(node.Word, source))
	case *syntax.WordIter:
		if isPotent(node.Name.Value) {
			r.unclear = "it sets " + node.Name.Value
		}
	case *syntax.ParamExp:
		if node.Excl || node.Index != nil || node.Slice != nil || node.Exp != nil {
			r.unclear = "it has an expansion that can set variables or run commands"
		}
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.TestClause,
		*syntax.ExtGlob, *syntax.FuncDecl, *syntax.CoprocClause:
		r.unclear = "it uses shell syntax that can hide a command"
	}
}

// potent returns the assignments that can change what a program runs. The others need no rule.
func (r *reader) potent(assigns []*syntax.Assign, source string) (words command) {
	for _, assign := range assigns {
		switch {
		case assign.Name == nil || assign.Index != nil || assign.Array != nil:
			r.unclear = "it sets variables that it does not name"
		case isPotent(assign.Name.Value):
			value := word{known: !assign.Naked}
			if assign.Value != nil {
				value = readWord(assign.Value, source)
			}
			words = append(words, word{assign.Name.Value + "=" + value.text, value.known && !assign.Append})
		}
	}
	return words
}

func (r *reader) call(assigned, c command) {
	inner := len(r.parts)
	transparent := len(c) > 0 && r.look(c)
	if len(assigned) == 0 && (len(c) == 0 || transparent) {
		return
	}
	r.parts = slices.Insert(r.parts, inner, slices.Concat(assigned, c))
}

// look records all that a command may come down to, and reports whether the command itself needs no rule.
func (r *reader) look(c command) (transparent bool) {
	for _, wrapped := range unwrap(c) {
		r.see(wrapped)
	}
	if c[0] == (word{"cd", true}) && len(c) == 2 && c[1].known && !strings.HasPrefix(c[1].text, "-") && r.moves < maxMoves {
		r.moves++
		r.dir = r.Real(r.absolute(c[1].text))
		_, inside := within(r.Root, r.dir)
		return inside
	}
	return r.see(c) && matchesAny(plainShells, c)
}

// see records one reading of a command, and reports whether it was a shell whose text has been read too.
func (r *reader) see(c command) bool {
	r.seen = append(r.seen, readings(c)...)
	r.noteNames(c)
	text, isShell := shellText(c)
	switch {
	case !c[0].known:
		r.opaque = "the program `" + c[:1].String() + "` is known only when it runs"
	case isShell && !text.known:
		r.opaque = "it runs a script that is known only when it runs"
	case isShell:
		r.readText(text.text)
		return true
	}
	return false
}

// maxNames bounds the arguments that are looked for on the disk.
const maxNames = 1000

func (r *reader) noteNames(c command) {
	if len(r.Unkept) == 0 && len(r.deniedFiles()) == 0 {
		return
	}
	removing := slices.Contains([]string{"rm", "mv", "find", "rsync"}, c.program())
	if c.program() == "git" && slices.Contains(c, word{"clean", true}) || len(r.names)+len(c) > maxNames {
		r.removes = append(r.removes, r.Root)
		return
	}
	for _, argument := range c[1:] {
		name := r.absolute(argument.text[strings.IndexByte(argument.text, '=')+1:])
		r.names = append(r.names, name)
		if removing && !argument.known {
			name = r.dir
		}
		if removing {
			r.removes = append(r.removes, name)
		}
	}
}

func (r *reader) redirect(node *syntax.Redirect, target word) {
	if node.N != nil && strings.HasPrefix(node.N.Value, "{") {
		r.unclear = "it sets a variable through a redirection"
	}
	switch node.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.DplIn:
	case syntax.RdrIn:
		if !target.known || strings.HasPrefix(target.text, "/dev/tcp/") || strings.HasPrefix(target.text, "/dev/udp/") {
			r.unclear = "its input may come from the network"
		}
	default:
		isDescriptor := node.Op == syntax.DplOut && strings.Trim(target.text, "0123456789-") == ""
		if target.known && (isDescriptor || slices.Contains(sinks, target.text)) {
			return
		}
		r.unclear = "it writes to " + command{target}.String()
		if target.known {
			r.writes = append(r.writes, r.absolute(target.text))
		}
	}
}

var sinks = []string{"/dev/null", "/dev/stdout", "/dev/stderr"}

// absolute leaves ".." in place, since it must be resolved after any symlink before it.
func (r *reader) absolute(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		return r.Home + name[1:]
	}
	if strings.HasPrefix(name, "~") {
		// Another user's home folder.
		return filepath.Join(filepath.Dir(r.Home), name[1:])
	}
	if filepath.IsAbs(name) {
		return name
	}
	return r.dir + string(filepath.Separator) + name
}
