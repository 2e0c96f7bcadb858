package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	ext "lanehand/protocol-ext"
)

const maxFileBytes = 1 << 20

// file is one config.toml, checked.
type file struct {
	path     string
	settings Settings
	// lines has the line of each dotted key and of each table above it. An item of [[actions]] is actions.0.
	lines map[string]int
}

// read treats a missing file as an empty one.
func read(path string) (*file, error) {
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, ext.Errorf(ext.Invalid, "cannot read the settings in %s: %v", path, err)
	}
	return parse(path, text)
}

func readText(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return nil, errors.New("it must be an ordinary file of at most 1 MiB")
	}
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(transform.NewReader(bytes.NewReader(raw), unicode.BOMOverride(encoding.Nop.NewDecoder())))
}

func parse(path string, text []byte) (*file, error) {
	f := &file{path: path, lines: keyLines(text)}
	// A plain table first: that tells bad syntax from a bad setting, and keeps each key as it is spelled.
	var table map[string]any
	if err := toml.Unmarshal(text, &table); err != nil {
		line := 1
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = decode.Position()
		}
		return nil, ext.Errorf(ext.Invalid, "%s:%d: %s", path, line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	if err := f.check("", table, reflect.StructField{Type: reflect.TypeFor[Settings]()}); err != nil {
		return nil, err
	}
	if err := toml.Unmarshal(text, &f.settings); err != nil {
		return nil, ext.Errorf(ext.Invalid, "%s: %v", path, err)
	}
	return f, f.checkTools()
}

// errorAt blames the line of key, or of the nearest table above it.
func (f *file) errorAt(key, format string, args ...any) error {
	for key != "" && f.lines[key] == 0 {
		key = key[:max(0, strings.LastIndexByte(key, '.'))]
	}
	return ext.Errorf(ext.Invalid, "%s:%d: %s", f.path, f.lines[key], fmt.Sprintf(format, args...))
}

func keyLines(text []byte) map[string]int {
	lines, items := map[string]int{}, map[string]int{}
	line, counted := 1, uint32(0)
	var note func(above string, node *unstable.Node) string
	note = func(key string, node *unstable.Node) string {
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			line += bytes.Count(text[counted:part.Raw.Offset], []byte("\n"))
			counted = part.Raw.Offset
			if key = join(key, string(part.Data)); lines[key] == 0 {
				lines[key] = line
			}
		}
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
			for members := node.Value().Children(); members.Next(); {
				note(key, members.Node())
			}
		}
		return key
	}
	var parser unstable.Parser
	parser.Reset(text)
	for table := ""; parser.NextExpression(); {
		switch node := parser.Expression(); node.Kind {
		case unstable.Table:
			table = note("", node)
		case unstable.ArrayTable:
			list := note("", node)
			table = join(list, strconv.Itoa(items[list]))
			lines[table] = line
			items[list]++
		default:
			note(table, node)
		}
	}
	return lines
}

func join(table, key string) string {
	if table == "" {
		return key
	}
	return table + "." + key
}
