package golang

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"lanehand/coverage"
)

// overlay is the instrumented view of some packages and of the project's own packages that they import.
type overlay struct {
	*language
	w *coverage.Workspace
	p coverage.Project
	// dir holds the overlay's files, and the traces.
	dir string
	// packages are by import path; units, by id.
	packages map[string]*localPackage
	units    map[string]*unit
	// binaries are the packages that were asked for and have tests to build.
	binaries []*binary
	replace  map[string]string
	// wanted has the tests that are to run, by absolute folder.
	wanted map[string][]string
}

type localPackage struct {
	*listedPackage
	units []*unit
}

// unit is one Go file of a package.
type unit struct {
	*source
	// plain is its source as that is parsed without types.
	plain                  *source
	path, dir, id, variant string
	// opaque is set if it is built as it is, so that all of it must count as hit.
	opaque bool
}

// The variants of a package, which are also part of the names in their stubs.
const (
	packageVariant  = "p"
	testVariant     = "t"
	externalVariant = "x"
)

// binary is the test program of one package.
type binary struct {
	*localPackage
	id string
	// linked are the local packages in it, its own included.
	linked []*localPackage
}

var (
	//go:embed stub.go.tmpl
	stubText string
	stub     = template.Must(template.New("stub").Parse(stubText))
	//go:embed recorder/recorder.go
	recorderText string
)

// prepare writes the overlay for the packages that patterns name, with which the targets can run. The caller removes its dir.
func (l *language) prepare(
	ctx context.Context, w *coverage.Workspace, p coverage.Project, patterns []string, targets []coverage.Target,
) (*overlay, error) {
	listed, err := l.packagesOf(ctx, w, p, patterns)
	if err != nil {
		return nil, err
	}
	o := &overlay{language: l, w: w, p: p, packages: map[string]*localPackage{}, units: map[string]*unit{}, replace: map[string]string{}}
	o.wanted = l.wantedBy(w, targets)
	var programs []*listedPackage
	for _, pkg := range listed {
		if tested, ok := strings.CutSuffix(pkg.ImportPath, ".test"); ok && pkg.Name == "main" && o.packages[tested] != nil {
			programs = append(programs, pkg)
		} else {
			o.packages[pkg.ImportPath] = &localPackage{listedPackage: pkg}
		}
	}
	for _, program := range programs {
		o.binaries = append(o.binaries, o.link(program))
	}
	if o.dir, err = os.MkdirTemp(w.Scratch, "go-"); err != nil {
		return nil, err
	}
	if err := o.write(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(o.dir))
	}
	return o, nil
}

func (o *overlay) link(program *listedPackage) *binary {
	b := &binary{localPackage: o.packages[strings.TrimSuffix(program.ImportPath, ".test")], id: identify(program.ImportPath)}
	b.linked = []*localPackage{b.localPackage}
	for _, dependency := range program.Deps {
		if pkg := o.packages[plainPath(dependency)]; pkg != nil && !slices.Contains(b.linked, pkg) {
			b.linked = append(b.linked, pkg)
		}
	}
	return b
}

func (b *binary) testCount() (count int) {
	for _, u := range b.localPackage.units {
		if u.variant != packageVariant {
			count += len(u.tests)
		}
	}
	return count
}

func (o *overlay) write() error {
	if err := o.addUnits(); err != nil {
		return err
	}
	var failures []error
	for _, pkg := range o.packages {
		failures = append(failures, o.writeVariant(pkg, packageVariant, nil))
	}
	for _, b := range o.binaries {
		compiled := o.compiled(b)
		failures = append(failures,
			o.writeVariant(b.localPackage, testVariant, compiled),
			o.writeVariant(b.localPackage, externalVariant, compiled),
			o.put(filepath.Join(b.Dir, "0_lanehand_recorder_test.go"), b.recorder()))
	}
	// Strings always encode.
	manifest, _ := json.Marshal(map[string]any{"Replace": o.replace})
	return errors.Join(append(failures, os.WriteFile(o.manifest(), manifest, 0o600))...)
}

func (o *overlay) addUnits() error {
	var failures []error
	for _, pkg := range o.packages {
		if !pkg.vendored() {
			failures = append(failures, o.add(pkg, packageVariant, slices.Concat(pkg.GoFiles, pkg.CgoFiles)))
		}
	}
	for _, b := range o.binaries {
		failures = append(failures, o.add(b.localPackage, testVariant, b.TestGoFiles), o.add(b.localPackage, externalVariant, b.XTestGoFiles))
	}
	return errors.Join(failures...)
}

func (o *overlay) manifest() string { return filepath.Join(o.dir, "overlay.json") }

// stubNames sort first, since a flag declared later would delay the variables whose initialisers set it.
var stubNames = map[string]string{packageVariant: "0_lanehand.go", testVariant: "0_lanehand_test.go", externalVariant: "0_lanehand_x_test.go"}

// writeVariant instruments a variant's files, and declares their flags in a stub.
func (o *overlay) writeVariant(pkg *localPackage, variant string, compiled map[string]bool) error {
	store := plainStore
	if usesRace(o.w, o.p) {
		store = raceStore
	}
	units := slices.DeleteFunc(slices.Clone(pkg.units), func(u *unit) bool { return u.variant != variant || u.opaque })
	name, whole := pkg.Name+"_test", units
	if variant != externalVariant {
		name = pkg.Name
		whole = slices.DeleteFunc(slices.Clone(pkg.units), func(u *unit) bool { return u.variant != variant && u.variant != packageVariant })
	}
	o.tellFieldsApart(units, whole)
	var declared []map[string]any
	for _, u := range units {
		declared = append(declared, map[string]any{"ID": u.id, "Flags": (len(u.blocks) + 7) / 8 * 8, "Spans": len(u.keepers)})
		if len(u.inserts) > 0 {
			if err := o.put(u.path, u.instrument(store, compiled)); err != nil {
				return err
			}
		}
	}
	if declared == nil {
		return nil
	}
	var text bytes.Buffer
	if err := stub.Execute(&text, map[string]any{"Package": name, "Variant": variant, "Files": declared}); err != nil {
		return err
	}
	return o.put(filepath.Join(pkg.Dir, stubNames[variant]), text.Bytes())
}

func (o *overlay) add(pkg *localPackage, variant string, names []string) error {
	for _, name := range names {
		file := filepath.Join(pkg.Dir, name)
		s, err := o.load(file)
		if err != nil {
			return err
		}
		// The id is the same in every checkout and run, so that the build cache is hit.
		u := &unit{source: s, plain: s, path: file, dir: pkg.Dir, id: identify(pkg.ImportPath + "/" + name), variant: variant}
		u.opaque = slices.Contains(pkg.CgoFiles, name)
		pkg.units = append(pkg.units, u)
		o.units[u.id] = u
	}
	return nil
}

func (o *overlay) put(file string, content []byte) error {
	o.replace[file] = filepath.Join(o.dir, identify(file)+".go")
	return os.WriteFile(o.replace[file], content, 0o600)
}

func (p *localPackage) vendored() bool {
	return strings.HasSuffix(filepath.ToSlash(p.Dir), "/vendor/"+p.ImportPath)
}

var (
	recorderImport    = regexp.MustCompile(`(?m)^\t"(?:\w+/)?(\w+)"$`)
	recorderQualifier = regexp.MustCompile(`([^"\w.])(os|filepath|runtime|strconv|strings|sync|atomic|syscall|unsafe)\.`)
)

// recorder renames the recorder's imports, which could clash with the names of the package that it joins.
func (b *binary) recorder() []byte {
	text := recorderImport.ReplaceAllString(strings.ReplaceAll(recorderText, "\r", ""), "\t_lh_$1 $0")
	text = recorderQualifier.ReplaceAllString(text, "${1}_lh_$2.")
	return []byte(strings.NewReplacer("package recorder", "package "+b.Name+"_test", "BINARY", b.id).Replace(text))
}

func identify(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}
