package coverage

// Outline is a source file as a tree of nodes, with comments and layout left out.
//
// The engine matches a recorded outline against today's. A node is changed if it was edited or removed, or if it uses a
// name that a changed, added or removed node defines. Its Kind says which tests that selects.
type Outline struct {
	// Nodes are in source order, each parent before its children.
	Nodes []Node `json:"nodes"`
	// FolderScope says that plain names are shared by the sources of a folder, as in Go. A new file there then counts
	// as an edit. Otherwise plain names stay inside their file.
	FolderScope bool `json:"folderScope,omitempty"`
	// Invalid is the syntax error, if any. Whatever loaded an invalid file is stale.
	Invalid string `json:"invalid,omitempty"`
}

// Node is one statement, branch, function or declaration.
type Node struct {
	Kind Kind `json:"kind"`
	// Parent is an index into Nodes, or -1 at the top level.
	Parent int `json:"parent"`
	// Start and End are its first and last line, from 1, children and decorators included.
	Start int `json:"start"`
	End   int `json:"end"`
	// Hash stands for the node's own syntax without its children, comments, layout or position. What acts without
	// being run (a yield, a hoisted variable, a global statement) belongs in the hash of its function.
	Hash string `json:"hash"`
	// Name is what people call a function or declaration. It pairs old with new, and appears in reasons.
	Name string `json:"name,omitempty"`
	// Defines and Uses are names, the node's own and not its children's. A plain name ("limit") is matched within its
	// file or folder; one with a leading dot (".limit": an export, attribute, field or method) in every file. So an
	// exported constant defines both, and "from m import a as b" uses ".a" and defines "b" and ".b". A member that acts
	// without being named (an operator, a field read by reflection) also defines its type's names. Locals are in neither.
	Defines []string `json:"defines,omitempty"`
	Uses    []string `json:"uses,omitempty"`
	// Links marks a Declaration at the top level that brings the package Name into a program, where that may act by
	// itself. It is hit in each program that is built with it. Adding or removing one selects the tests of those that
	// do not get the package through another file.
	Links bool `json:"links,omitempty"`
}

// AnyName, in Node.Uses, matches every changed name with a leading dot, except a language's own (".__doc__"). It is
// for lookups by computed name.
const AnyName = "*"

// Kind says how a node comes to matter to a test.
type Kind string

const (
	// Statement selects the tests that ran it; a new one, those that ran the statement after it (at the end of a
	// block, the one before). So leave out statements that are never reported as hit. A statement at the top level, or
	// within declarations alone, selects every test that loaded the file.
	Statement Kind = "statement"
	// Branch is an arm of its parent statement (then, else, case, except, finally, a loop's body), and its hash covers
	// the arm's condition. A changed, added or removed arm selects the tests that ran the parent.
	Branch Kind = "branch"
	// Function has a body that runs later. Its hash and Uses cover the signature, defaults and decorators. It selects
	// the tests that entered it and the users of its names; inside a statement or function, also whoever ran that.
	// An edit in its body does not change the node itself.
	Function Kind = "function"
	// Declaration (a constant, type, class, field or import) selects only the users of its names, however often it is
	// hit. If a name that it uses is no longer defined, it selects every test that loaded the file. One whose evaluation
	// can have effects or fail is better a Statement with Defines.
	Declaration Kind = "declaration"
)
