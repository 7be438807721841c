// Package decode reads YAML and JSON as people save it, within limits, and names what does not fit a Go type.
// No message of this package quotes a value, since any value may be a credential.
package decode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
)

const (
	// MaxSize is the size limit of an input file, in bytes.
	MaxSize = 16 << 20
	// MaxDepth is how many maps and lists may lie inside each other.
	MaxDepth = 100
)

// Read returns the one document in r as JSON. An empty file is null.
func Read(r io.Reader, limit int64) ([]byte, error) {
	text, err := readText(r, limit)
	if err != nil {
		return nil, err
	}
	if json.Valid(text) {
		return text, checkJSON(text)
	}
	value, err := parseYAML(text, limit)
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// Parse returns the one document in r as maps, lists and scalars, ready for Conform. An empty file is nil.
func Parse(r io.Reader, limit int64) (any, error) {
	text, err := readText(r, limit)
	if err != nil {
		return nil, err
	}
	if !json.Valid(text) {
		return parseYAML(text, limit)
	}
	if err := checkJSON(text); err != nil {
		return nil, err
	}
	var value any
	if utiljson.Unmarshal(text, &value) != nil {
		return nil, failure.Invalid.New("a number in the file is out of range").WithRemedy("Put it in quotes if it is text.")
	}
	return value, nil
}

// Into copies a value into a Go type. It matches names by case, as Kubernetes does, and keeps whole numbers whole.
// Its error may quote the value, so call it on what Conform has passed.
func Into(value, into any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(data, into)
}

// MapAt returns the map at a path of keys in a parsed value, or nil. It is no copy.
func MapAt(root map[string]any, keys ...string) map[string]any {
	for _, key := range keys {
		root, _ = root[key].(map[string]any)
	}
	return root
}

// Rewrite replaces each scalar of a parsed value by what change makes of it, in place and in the order of the keys.
func Rewrite(value any, path *field.Path, change func(path *field.Path, scalar any) any) any {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = Rewrite(value[key], path.Child(Printable(key)), change)
		}
	case []any:
		for i, item := range value {
			value[i] = Rewrite(item, path.Index(i), change)
		}
	default:
		return change(path, value)
	}
	return value
}

// readText returns the content of r as UTF-8 with no byte-order mark.
func readText(r io.Reader, limit int64) ([]byte, error) {
	text, err := readAll(r, limit)
	if err != nil {
		return nil, err
	}
	if order, ok := utf16Order(text); ok {
		text, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(text)
		if err != nil || bytes.ContainsRune(text, utf8.RuneError) {
			return nil, failure.Invalid.New("the file is damaged UTF-16").WithRemedy("Save it as UTF-8.")
		}
	}
	if !utf8.Valid(text) {
		damaged := bytes.IndexRune(text, utf8.RuneError)
		return nil, atLine(lineAt(text, damaged), "the text is neither UTF-8 nor UTF-16").WithRemedy("Save the file as UTF-8.")
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

func readAll(r io.Reader, limit int64) ([]byte, error) {
	tooLarge := func() error { return failure.Invalid.New("the file is larger than the limit of %d MiB", limit>>20) }
	// A file knows its size, which spares reading one that is too large.
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > limit {
			return nil, tooLarge()
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, failure.Invalid.New("%w", err)
	}
	if int64(len(data)) > limit {
		return nil, tooLarge()
	}
	return data, nil
}

// utf16Order recognises UTF-16 as YAML does: by its mark, or by the zero byte of a first ASCII character.
func utf16Order(data []byte) (order unicode.Endianness, ok bool) {
	switch {
	case len(data) < 2:
		return order, false
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0:
		return unicode.BigEndian, true
	case data[0] == 0xff && data[1] == 0xfe, data[1] == 0:
		return unicode.LittleEndian, true
	}
	return order, false
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:offset], []byte("\n"))
}

func atLine(line int, format string, args ...any) *failure.Error {
	return failure.Invalid.New("line %d: %s", line, fmt.Sprintf(format, args...))
}

func tooDeep(line int) error {
	return atLine(line, "nested deeper than the limit of %d levels", MaxDepth)
}

func duplicateKey(line int, key string) error {
	return atLine(line, "duplicate key %q", Printable(key)).WithRemedy("Keep one of the two.")
}
