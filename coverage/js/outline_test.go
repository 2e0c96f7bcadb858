package js

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"
	"pgregory.net/rapid"

	"lanehand/coverage"
)

// sample has one token to each word, and most of the language.
const sample = `import first , { second as third } from "./a" ; import * as all from "./b" ;
export * as more from "./c" ; export { third as fourth , all } ; export { fifth } from "./d" ;
export const limit = 1 , { a , b : [ c = 2 , ... d ] } = first ;
export default async function * walk ( { e , f = 3 } , ... rest ) {
  outer : for await ( const g of rest ) { if ( g ?. h ?? ! e ) continue outer ; else yield * all . i [ f ] ; }
  for ( let j = 0 ; j < 4 ; j ++ ) switch ( j ) { case 1 : break ; default : throw new Error ( "x" ) ; }
  try { await import ( "./e" ) ; } catch ( k ) { delete k . l ; } finally { f **= 5n ; }
  do { var m = typeof e === "y" ? /z/g : null ; } while ( false ) ;
}
export class Box extends third { static #n = true ; o = ( p ) => ( { p , [ m ] : this , get q ( ) { return super . r ; } } ) ;
  static { Box . #n = import . meta . url ; } async s ( ) { return #n in this && new . target ; } }`

func meaning(t testing.TB, source string, loader api.Loader) []coverage.Node {
	t.Helper()
	o := outline([]byte(source), loader)
	if o.Invalid != "" || reflect.DeepEqual(o, opaque([]byte(source))) {
		t.Fatalf("not understood: %s\n%s", o.Invalid, source)
	}
	for i := range o.Nodes {
		o.Nodes[i].Start, o.Nodes[i].End = 0, 0
	}
	return o.Nodes
}

func TestLayoutAndCommentsChangeNothing(t *testing.T) {
	words := strings.Fields(sample)
	// A line break after or before these would end a statement.
	tied := []string{"return", "continue", "break", "throw", "yield", "async", "++", "=>"}
	for _, loader := range []api.Loader{api.LoaderJSX, api.LoaderTS, api.LoaderTSX} {
		want := meaning(t, sample, loader)
		rapid.Check(t, func(r *rapid.T) {
			var text strings.Builder
			text.WriteString(rapid.SampledFrom([]string{"", "\ufeff", "#!/usr/bin/env node\n"}).Draw(r, "start"))
			for i, word := range words {
				gaps := []string{" ", "\t", " /* é; { */ ", "\n", "\r\n", " // it's\n"}
				if slices.Contains(tied, word) || i+1 < len(words) && slices.Contains(tied, words[i+1]) {
					gaps = gaps[:3]
				}
				text.WriteString(strings.ReplaceAll(word, `"`, `'`) + rapid.SampledFrom(gaps).Draw(r, "gap"))
			}
			if got := meaning(t, text.String(), loader); !reflect.DeepEqual(got, want) {
				r.Fatalf("the outline changed for:\n%s", text.String())
			}
		})
	}
}

// esbuild's compact output is the judge of whether two programs differ.
func TestEveryChangeOfMeaningShows(t *testing.T) {
	compact := func(source string) string {
		return string(api.Transform(source, api.TransformOptions{Loader: api.LoaderJSX, MinifyWhitespace: true}).Code)
	}
	words, before, code := strings.Fields(sample), meaning(t, sample, api.LoaderJSX), compact(sample)
	tried := 0
	for i := range words {
		for _, other := range []string{"", "other", "7", `"other"`, "+", "?.", "let", "set"} {
			mutant := strings.Join(slices.Replace(slices.Clone(words), i, i+1, other), " ")
			if after := compact(mutant); after == "" || after == code {
				continue
			}
			tried++
			if slices.EqualFunc(outline([]byte(mutant), api.LoaderJSX).Nodes, before, func(a, b coverage.Node) bool {
				return a.Hash == b.Hash && a.Name == b.Name && a.Parent == b.Parent
			}) {
				t.Errorf("%q in place of %q went unnoticed in %q", other, words[i], words[max(0, i-3):min(len(words), i+4)])
			}
		}
	}
	if tried < len(words) {
		t.Fatalf("only %d mutants were valid", tried)
	}
}

func TestWhatCanFailAtLoadIsAStatement(t *testing.T) {
	for source, want := range map[string]coverage.Kind{
		"const x = { a: [1, -early], b() { boom() } }":    coverage.Declaration,
		"const x = Object.freeze(new Set([`${early}`]))":  coverage.Declaration,
		"class x extends Error { a = boom() }":            coverage.Declaration,
		"let x":                                           coverage.Declaration,
		"const x = boom()":                                coverage.Statement,
		"const x = early.member":                          coverage.Statement,
		"const x = unknown":                               coverage.Statement,
		"const x = late; const late = 1":                  coverage.Statement,
		"const [x] = early":                               coverage.Statement,
		"class x { static a = boom() }":                   coverage.Statement,
		"class x { static { boom() } }":                   coverage.Statement,
		"class Map {}; const x = new Map()":               coverage.Statement,
		"import { y } from 'y'; const x = [...y]":         coverage.Statement,
		"enum x { a }":                                    coverage.Statement,
		"export function x(a = boom()): void { boom(); }": coverage.Function,
	} {
		nodes := meaning(t, "const early = 1;"+source, api.LoaderTS)
		if at := slices.IndexFunc(nodes, func(n coverage.Node) bool { return n.Name == "x" }); at < 0 || nodes[at].Kind != want {
			t.Errorf("%s is no %s: %+v", source, want, nodes)
		}
	}
}

func TestNewerSyntaxKeepsItsLines(t *testing.T) {
	const source = `import data from "./d.json" with { type: "json" };
@sealed class A {
  constructor(@inject private readonly b: B) {}
  async open() {
    await using file = open();
    return <p title="é">{file}</p>;
  }
}`
	var lines []int
	for _, node := range outline([]byte(source), api.LoaderTSX).Nodes {
		if node.Kind == coverage.Function && node.End > 0 {
			lines = append(lines, node.Start, node.End)
		}
	}
	if want := []int{3, 3, 4, 7}; !slices.Equal(lines, want) {
		t.Errorf("functions span %v, want %v", lines, want)
	}
}

func TestWhatCompilingDropsStillCounts(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          coverage.Kind
	}{
		{"let a: string", "let a: number", coverage.Function},
		{"interface A { b: 'x' }", "interface A { b?: 'x' }", coverage.Function},
		{"function f(a: string, b: number) {}", "function f(a: number, b: string) {}", coverage.Function},
		{"import { A, B } from 'a'; let a: A = A, b: B = B", "import { A, B } from 'a'; let a: B = A, b: A = B", coverage.Function},
		{"function f(a: string, b) {}", "function f(a, b: string) {}", coverage.Function},
		{"interface A { b?: B; c: B }", "interface A { b: B; c?: B }", coverage.Function},
		{"interface A { b: B[]; c: B }", "interface A { b: B; c: B[] }", coverage.Function},
		{"declare const enum A { b = 1 }", "declare const enum A { b = 2 }", coverage.Function},
		{"@d class A { constructor(b: B) {} }", "@d class A { constructor(b: C) {} }", coverage.Statement},
		{"/** @jest-environment node */", "/** @jest-environment jsdom */", coverage.Statement},
		{"// @vitest-environment node\n", "// @vitest-environment jsdom\n", coverage.Statement},
	} {
		before, after := meaning(t, c.before, api.LoaderTS), meaning(t, c.after, api.LoaderTS)
		changed := slices.DeleteFunc(after, func(n coverage.Node) bool {
			return slices.ContainsFunc(before, func(old coverage.Node) bool { return old.Hash == n.Hash })
		})
		if len(changed) != 1 || changed[0].Kind != c.want {
			t.Errorf("%s changed %+v, want one %s", c.after, changed, c.want)
		}
	}
}

func TestCodeIsNoPartOfTheTypes(t *testing.T) {
	const types = `import { Size } from "./a"; interface A { width?: 1 | 1000; kind: "a" | null; list: Size[] }
export function f(size: Size, width = [] as const): void {`
	for _, loader := range []api.Loader{api.LoaderTS, api.LoaderTSX} {
		want := meaning(t, types+"}", loader)[typesIndex]
		for _, body := range []string{
			"const kind = size.width ? size?.width : size['width']; return { kind, width: null, list: [] };",
			"/* 😀 */ if (!width[1] && width < 1_000) return new Size('a', -1, 0x10, 1.50, undefined);",
			"for (const { width: list } of size) use((kind) => -1, async function width() {}, `${width}`);",
			"class B extends Size { kind = 1; get width() { return typeof this.list; } }",
		} {
			if got := meaning(t, types+body+"}", loader)[typesIndex]; got.Hash != want.Hash {
				t.Errorf("the types changed with %s", body)
			}
		}
	}
}

func TestCodeThatIsNotUnderstood(t *testing.T) {
	if got := outline([]byte("\nconst = 1"), api.LoaderTS).Invalid; !strings.HasPrefix(got, "line 2: ") {
		t.Errorf("got %q for a syntax error", got)
	}
	flow := func(text string) coverage.Outline { return outline([]byte("function f(a: ?T) {}"+text), api.LoaderJSX) }
	if before := flow(""); before.Invalid != "" || reflect.DeepEqual(before, flow("f()")) {
		t.Errorf("Flow's syntax must count as a whole file: %+v", before)
	}
	meaning(t, "var sloppy = 010; with (sloppy) {}", api.LoaderJSX)
	meaning(t, "", api.LoaderTS)
}
