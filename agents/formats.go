package agents

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// format reads one kind of configuration file, and sets section.name in it while keeping its comments.
type format struct {
	decode func(text []byte) (config map[string]any, err error)
	set    func(text []byte, section, name, entry string) ([]byte, error)
}

func formatOf(path string) format {
	switch filepath.Ext(path) {
	case ".toml":
		return format{decoder(toml.Unmarshal), setTOML}
	case ".yaml":
		return format{decoder(yaml.Unmarshal), setYAML}
	}
	return format{decoder(unmarshalJSONC), setJSON}
}

func decoder(unmarshal func([]byte, any) error) func([]byte) (map[string]any, error) {
	return func(text []byte) (config map[string]any, err error) {
		if len(bytes.TrimSpace(text)) > 0 {
			err = unmarshal(text, &config)
		}
		return config, err
	}
}

func unmarshalJSONC(text []byte, into any) error {
	standard, err := hujson.Standardize(bytes.Clone(text))
	if err != nil {
		return err
	}
	return json.Unmarshal(standard, into)
}

func parseJSON(value any) gjson.Result { return gjson.Parse(toJSON(value)) }

func setJSON(text []byte, section, name, entry string) ([]byte, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	document, err := hujson.Parse(text)
	if err != nil {
		return nil, err
	}
	path, value := "/"+section+"/"+name, entry
	if document.Find("/"+section) == nil {
		path, value = "/"+section, fmt.Sprintf("{%q: %s}", name, entry)
	}
	err = document.Patch(fmt.Appendf(nil, `[{"op": "add", "path": %q, "value": %s}]`, path, value))
	return document.Pack(), err
}

// setTOML replaces the server's table, which runs to the next blank line, comment or header, or else adds it at the end.
func setTOML(text []byte, section, name, entry string) ([]byte, error) {
	header := "[" + section + "." + name + "]"
	table := []byte(header + "\n" + entry + "\n")
	old := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(header) + `.*\n(?:[^\[#\n].*\n?)*`)
	if old.Match(text) {
		return old.ReplaceAllLiteral(text, table), nil
	}
	return fmt.Appendf(nil, "%s\n%s", text, table), nil
}

func setYAML(text []byte, section, name, entry string) ([]byte, error) {
	var document, server yaml.Node
	if err := errors.Join(yaml.Unmarshal(text, &document), yaml.Unmarshal([]byte(entry), &server)); err != nil {
		return nil, err
	}
	top, comments := &yaml.Node{}, text
	if len(document.Content) > 0 {
		top, comments = document.Content[0], nil
	} else {
		document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{top}}
	}
	*member(member(top, section), name) = *server.Content[0]
	out := bytes.NewBuffer(comments)
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&document), encoder.Close())
	return out.Bytes(), err
}

// member returns a mapping's value for key, adding the key if need be.
func member(mapping *yaml.Node, key string) *yaml.Node {
	if mapping.IsZero() || mapping.Tag == "!!null" {
		*mapping = yaml.Node{Kind: yaml.MappingNode}
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	value := &yaml.Node{}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
	return value
}
