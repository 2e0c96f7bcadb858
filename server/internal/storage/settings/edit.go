package settings

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// place is where a key and its value, or a table's header, stand in a file.
type place struct {
	// table is the header in force, and key the whole dotted key, which is "" for a header.
	table, key string
	// start and end bound the text, and value is where the value starts.
	start, value, end int
	items             []item
	inline            bool
}

// item is a member of a list.
type item struct {
	text       string
	start, end int
}

// withKey returns valid TOML text with a key set, or removed for nil.
func withKey(text, key string, value any) (string, error) {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	table, name := "", key
	if dot := strings.LastIndexByte(key, '.'); dot >= 0 {
		table, name = key[:dot], key[dot+1:]
	}
	var neighbour *place
	for _, p := range places(text) {
		switch {
		case p.key == key && value != nil:
			return text[:p.value] + strings.ReplaceAll(render(value, text, p), "\n", newline) + text[p.end:], nil
		case p.key == key && !p.inline:
			return text[:strings.LastIndexByte(text[:p.start], '\n')+1] + text[lineEnd(text, p.end):], nil
		case p.key == table && table != "" && value != nil, p.key == key:
			return "", errors.New("its table is written in braces; edit the file by hand")
		case !p.inline && (p.table == table || p.table == "" && strings.HasPrefix(p.key, table+".")):
			neighbour = &p
		}
	}
	if value == nil {
		return text, nil
	}
	at, line := 0, name+" = "+render(value, text, place{})+"\n"
	switch {
	case neighbour != nil && neighbour.table != table:
		at, line = lineEnd(text, neighbour.end), table+"."+line
	case neighbour != nil:
		at = lineEnd(text, neighbour.end)
	case table != "" && text != "":
		at, line = len(text), "\n["+table+"]\n"+line
	case table != "":
		line = "[" + table + "]\n" + line
	}
	if at > 0 && text[at-1] != '\n' {
		line = "\n" + line
	}
	return text[:at] + strings.ReplaceAll(line, "\n", newline) + text[at:], nil
}

func lineEnd(text string, from int) int {
	if i := strings.IndexByte(text[from:], '\n'); i >= 0 {
		return from + i + 1
	}
	return len(text)
}

func places(text string) (all []place) {
	var table string
	var note func(above string, node *unstable.Node, inline bool)
	note = func(above string, node *unstable.Node, inline bool) {
		p := place{table: table, key: above, inline: inline}
		for parts := node.Key(); parts.Next(); {
			p.key = join(p.key, string(parts.Node().Data))
			_, p.end = bounds(parts.Node())
		}
		if node.Kind != unstable.KeyValue {
			table = p.key
			all = append(all, place{table: table, end: p.end})
			return
		}
		p.value = len(text) - len(strings.TrimLeft(text[p.end:], " \t="))
		p.start, p.end = bounds(node)
		for members := node.Value().Children(); members.Next(); {
			if member := members.Node(); member.Kind == unstable.KeyValue {
				note(p.key, member, true)
			} else {
				start, end := bounds(member)
				p.items = append(p.items, item{string(member.Data), start, end})
			}
		}
		all = append(all, p)
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	for parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			note(table, node, false)
		} else {
			note("", node, false)
		}
	}
	return all
}

func bounds(node *unstable.Node) (start, end int) {
	return int(node.Raw.Offset), int(node.Raw.Offset + node.Raw.Length)
}

// render writes a value. A list that had several lines keeps that form, and its comments.
func render(value any, text string, old place) string {
	list, ok := value.([]string)
	if !ok {
		return scalar(value)
	}
	if !strings.Contains(text[old.value:old.end], "\n") {
		quoted := make([]string, len(list))
		for i, member := range list {
			quoted[i] = scalar(member)
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	// A comment belongs to the item on its line, or else to the next one.
	above, beside := map[string]string{}, map[string]string{}
	var previous, loose string
	from := old.value
	for _, next := range append(old.items, item{start: old.end}) {
		first, rest, _ := strings.Cut(text[from:next.start], "\n")
		if found := comment.FindString(first); found != "" {
			beside[previous] = " " + found
		}
		for _, found := range comment.FindAllString(rest, -1) {
			above[next.text] += "  " + found + "\n"
		}
		previous, from = next.text, next.end
	}
	out := "[" + beside[""] + "\n"
	for _, member := range list {
		out += above[member] + "  " + scalar(member) + "," + beside[member] + "\n"
		delete(above, member)
	}
	for _, gone := range append(old.items, item{}) {
		loose += above[gone.text]
	}
	return out + loose + "]"
}

var comment = regexp.MustCompile(`#[^\r\n]*`)

// scalar relies on JSON's strings, numbers and booleans being TOML's too.
func scalar(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.ReplaceAll(strings.TrimSpace(out.String()), "\x7f", `\u007f`)
}
