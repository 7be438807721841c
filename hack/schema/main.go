// Command schema generates the JSON Schemas of the imports and of a fleet from their Go types.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/invopop/jsonschema"
)

func main() {
	root := flag.String("root", ".", "the root folder of the module")
	check := flag.Bool("check", false, "write nothing, and fail if the schema is stale")
	flag.Parse()
	if err := run(*root, *check); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(root string, check bool) error {
	// The library finds a package's comments by its path from the working directory.
	if err := os.Chdir(root); err != nil {
		return err
	}
	return errors.Join(refresh("imports/imports.schema.json", importsSchema, check), refresh("imports/fleet.schema.json", fleetSchema, check))
}

func refresh(file string, generate func() (*jsonschema.Schema, error), check bool) error {
	schema, err := generate()
	if err != nil {
		return err
	}
	fresh, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		return err
	}
	fresh = append(fresh, '\n')
	if !check {
		return os.WriteFile(file, fresh, 0o644)
	}
	if stored, err := os.ReadFile(file); err != nil || !bytes.Equal(stored, fresh) {
		return errors.New(file + " is stale: run `make generate`")
	}
	return nil
}
