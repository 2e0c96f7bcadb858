// Package covertest runs scenarios against a real engine, so that each language tests its selection in a few lines.
//
// A scenario is a txtar archive: a project's files, under a testscript script with these further commands. A NAME is a
// spec (a test's name, id or file), and the NAMEs of a command must account for exactly the tests in question.
//
//	run [SPEC...]            run; none may fail
//	run-stale [NAME...]      run the stale tests; none may fail; if NAMEs are given, exactly those ran
//	fails NAME...            run all; exactly these fail (a file's path, if it fails as a whole)
//	fails-stale NAME...      the same for a run of the stale tests
//	quick [NAME...]          run the stale tests, plainly if that pays; exactly these fail
//	unrecorded [NAME...]     exactly these have their result from a plain run
//	record                   record those that have passed plainly on the files as they are
//	failure NAME TEXT        in the last run, "file:line: message" of its failure holds TEXT
//	status NAME STATUS       it is passed, failed or skipped
//	tests NAME...            exactly these exist
//	stale [NAME...]          exactly these are stale
//	reason NAME TEXT         why it is stale holds TEXT
//	problems [TEXT...]       exactly so many problems are reported, and each holds its TEXT
//	blocked TEXT NAME...     the one problem holds TEXT; exactly these exist, stale for that reason and with no status; none runs
//	plain COMMAND...         run the project's own runner in a copy; it must have a pass, a failure and a skip
//	agrees                   the last run had the same tests as that, with the same statuses
//	covers FILE:LINE [NAME...]   exactly these run the line
//	run-by FILE [NAME...]        exactly these run any of the file
//	inert FILE:LINE          the line does not count as one that can run
//	totals [FILE...]         exactly these count in the totals, in order
//	builds FILE...           check these changed files; a check must apply, and leave the project's files alone
//	faults [PATTERN...]      that found exactly these, in order; each matches all of "file:line: message"
//	unchecked FILE...        no check applies to these changed files
//	near FILES [NAME...]     exactly these use the folders of the changed FILES, which commas separate
//	ran-on FILES [NAME...]   exactly these have a result from a run with FILES as they are
//	replace FILE OLD NEW     edit a file; OLD must occur once; \n and \t are expanded
//	windows FILE...          give files CRLF line ends and a BOM
//	undo                     take back the last replace
//	during NAME FILE OLD NEW     make the next run do that replace when the test starts
//	set KEY VALUE...         set frameworks, exclude, command, timeout, serial, python, node, or args.FRAMEWORK
//	spare | cold             the last run had a runner that was started ahead, or it had not
//	restart                  go on with a new engine on the same cache
//	worktree                 go on in a copy of the project
//
// Files under a folder named "_" are outside the project, for "cp ../_/new.py new.py". Also env NAME=VALUE, cp, rm, mkdir
// and exists work as usual.
package covertest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"lanehand/coverage"
	"lanehand/server/proc"
)

// Options adapt scenarios to a language.
type Options struct {
	// Env is the environment of the tests, to which a scenario's env commands add. Nil is our own.
	Env      proc.Env
	Settings coverage.Settings
	// Plain reads the results of the project's own runner, for the plain command.
	Plain func(Plain) ([]Verdict, error)
	// Setup prepares the project's folder, once its files are there.
	Setup func(t *testing.T, root string)
}

// Run runs each scenario that pattern matches, as parallel subtests.
func Run(t *testing.T, language coverage.Language, pattern string, options Options) {
	t.Helper()
	files, scratch := scenarios(t, pattern), t.TempDir()
	testscript.Run(t, testscript.Params{
		Files: files,
		Cmds:  commands,
		Setup: func(env *testscript.Env) error {
			s := &scenario{language: language, base: options.Env, readPlain: options.Plain, home: env.WorkDir}
			s.initial = slices.Clone(env.Vars)
			// The folder is named after the script.
			s.script = filepath.Join(filepath.Dir(files[0]), strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")+".txtar")
			s.w = &coverage.Workspace{Scratch: scratch, Settings: options.Settings, Spares: &coverage.Spares{}}
			env.Defer(s.w.Spares.Close)
			if err := s.moveIn(); err != nil {
				return err
			}
			if options.Setup != nil {
				options.Setup(t, s.w.Root)
			}
			s.engine = coverage.Open(s.cache(), language)
			env.Cd, env.Values[scenarioKey{}] = s.w.Root, s
			return nil
		},
	})
}

func scenarios(t testing.TB, pattern string) []string {
	t.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenario matches %s: %v", pattern, err)
	}
	return files
}

// moveIn moves the archive's files into a folder of their own, whose name is as awkward as real ones are.
func (s *scenario) moveIn() error {
	entries, err := os.ReadDir(s.home)
	if err != nil {
		return err
	}
	if s.home, err = filepath.EvalSymlinks(s.home); err != nil {
		return err
	}
	s.w.Root = filepath.Join(s.home, "my projé")
	if err := os.Mkdir(s.w.Root, 0o755); err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name != "_" && name != ".tmp" {
			if err := os.Rename(filepath.Join(s.home, name), filepath.Join(s.w.Root, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
