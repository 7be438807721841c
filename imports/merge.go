package imports

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
)

// File is one of several files that together are the imports.
type File struct {
	// Name stands for the file in errors. For a fleet it is the path, which says where the seeds' files are.
	Name    string
	Content io.Reader
}

type parsedFile struct {
	name   string
	fields map[string]any
}

// LoadFiles is Load or LoadFleet, by the kind of the first file.
//
// Each further file is merged over those before it, as in Helm: maps merge, a list or a scalar replaces, and null
// removes. In a fleet, it is merged over the seed that it names. Only the result has to be complete. An empty file is
// an error, since a failed command in a pipe leaves one.
func LoadFiles(first File, further ...File) (_ *Imports, _ *Fleet, warnings []string, _ error) {
	var (
		files []parsedFile
		names []string
		errs  []error
	)
	for _, file := range append([]File{first}, further...) {
		fields, err := parseFile(file.Content)
		if files, names = append(files, parsedFile{file.Name, fields}), append(names, file.Name); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", file.Name, err))
		} else if len(files) > 1 && isFleet(fields) {
			errs = append(errs, failure.Invalid.New("%s: only the first file can be a fleet", file.Name))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, nil, nil, err
	}
	merged := files[0].fields
	if isFleet(merged) {
		fleet, err := loadFleet(merged, first.Name, files[1:])
		return nil, fleet, nil, err
	}
	for _, file := range files[1:] {
		mergeFile(merged, file.fields)
	}
	in, l := loadFields(merged)
	if err := l.err(); err != nil {
		return nil, nil, l.warnings, fmt.Errorf("%s: %w", strings.Join(names, " with "), err)
	}
	return in, nil, l.warnings, nil
}

func isFleet(fields map[string]any) bool {
	return fields["kind"] == FleetKind || fields["waves"] != nil
}

// mergeFile changes the lower file.
func mergeFile(lower, upper map[string]any) {
	dropReplacedKeys(decode.MapAt(lower, "seedBackupCredentials"), decode.MapAt(upper, "seedBackupCredentials"))
	mergeOver(lower, upper, false)
}

// sectionsWithNulls are those in which a null goes on to remove a default of the parent or of the chart.
var sectionsWithNulls = []string{"componentConfiguration", "chartValues", "resources"}

func mergeOver(lower, upper map[string]any, keepNulls bool) {
	for key, value := range upper {
		below, above := decode.MapAt(lower, key), decode.MapAt(upper, key)
		switch {
		case below != nil && above != nil:
			mergeOver(below, above, keepNulls || slices.Contains(sectionsWithNulls, key))
		case value == nil && !keepNulls:
			delete(lower, key)
		default:
			lower[key] = value
		}
	}
}

// dropReplacedKeys lets a later file replace a Secret's key in plain text by one in base64, and the reverse.
func dropReplacedKeys(lower, upper map[string]any) {
	for key := range upper {
		delete(decode.MapAt(lower, "stringData"), key)
	}
	for key := range decode.MapAt(upper, "stringData") {
		delete(lower, key)
	}
}
