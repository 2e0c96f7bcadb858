// Command generate writes the TypeScript types, the JSON Schema and the reference page of the API.
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	if err := write("."); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func write(dir string) error {
	files, err := generate(dir)
	if err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns each output by its path from dir, the folder of package ext.
func generate(dir string) (map[string]string, error) {
	api, err := load(dir)
	if err != nil {
		return nil, err
	}
	schema, err := api.jsonSchema()
	if err != nil {
		return nil, err
	}
	return map[string]string{
		"protocol.gen.ts":     api.typeScript(),
		"schema.json":         schema,
		"../docs/protocol.md": api.reference(),
	}, nil
}
