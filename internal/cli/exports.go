package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gardener/landscaper/apis/deployer/container"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
)

// export runs an operation, and writes its exports to their file and as the result.
func (a *app) export(ctx context.Context, operation func(context.Context) (*imports.Exports, error)) error {
	path := cmp.Or(a.flags.exports, os.Getenv(container.ExportsPathName))
	if path != "" {
		if err := tryWriting(path); err != nil {
			return failure.Invalid.New("the exports cannot be written: %w", err)
		}
	}
	exports, err := operation(ctx)
	if err != nil {
		return err
	}
	if path != "" {
		content, err := json.MarshalIndent(exports, "", "  ")
		if err == nil {
			err = os.WriteFile(path, append(content, '\n'), 0o644)
		}
		if err != nil {
			return fmt.Errorf("the operation succeeded, but its exports cannot be written: %w", err)
		}
	}
	return show(a, exports, nil, printExports)
}

// tryWriting finds out before the operation what would otherwise fail after it. It leaves the file as it is.
func tryWriting(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	_, missing := os.Stat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	if errors.Is(missing, fs.ErrNotExist) {
		return errors.Join(file.Close(), os.Remove(path))
	}
	return file.Close()
}

func printExports(p printer, exports *imports.Exports) {
	switch exports.State {
	case imports.Ready:
		p.line("Seed %s is %s, with gardenlet %s.", exports.SeedName, p.good("ready"), exports.GardenletVersion)
	case imports.Registered:
		p.line("Seed %s is %s.", exports.SeedName, p.good("registered"))
	case imports.Removed:
		p.line("Seed %s is %s.", exports.SeedName, p.good("removed"))
	}
}
