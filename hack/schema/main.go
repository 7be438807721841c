// Command schema generates the JSON Schema of the imports from their Go types.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	dir := flag.String("dir", "imports", "the folder of the imports package")
	check := flag.Bool("check", false, "write nothing, and fail if the schema is stale")
	flag.Parse()
	if err := run(*dir, *check); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(dir string, check bool) error {
	comments, err := docComments(filepath.Join(dir, "types.go"))
	if err != nil {
		return err
	}
	fresh, err := json.MarshalIndent(generate(comments), "", "  ")
	if err != nil {
		return err
	}
	fresh = append(fresh, '\n')

	path := filepath.Join(dir, "imports.schema.json")
	if !check {
		return os.WriteFile(path, fresh, 0o644)
	}
	if stored, err := os.ReadFile(path); err != nil || !bytes.Equal(stored, fresh) {
		return fmt.Errorf("%s is stale: run `make generate`", path)
	}
	return nil
}

// docComments returns the comment of each struct field in a file, under Type.Field.
func docComments(path string) (map[string]string, error) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	comments := map[string]string{}
	for node := range ast.Preorder(file) {
		declared, ok := node.(*ast.TypeSpec)
		if !ok {
			continue
		}
		if structure, ok := declared.Type.(*ast.StructType); ok {
			for _, field := range structure.Fields.List {
				for _, name := range field.Names {
					comments[declared.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
				}
			}
		}
	}
	return comments, nil
}
