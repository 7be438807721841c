package decode

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// isUnsafe reports whether JSON may hold a character bare, while YAML refuses it or, for U+0085, takes it for a line
// break. Helm and the API server's apply both read JSON as YAML, so these would not arrive as they were sent.
func isUnsafe(char rune) bool {
	return 0x7f <= char && char <= 0x9f || char == 0xfffe || char == 0xffff
}

// UnsafeText names each text and each key in a parsed value that has such a character.
func UnsafeText(value any, path *field.Path) (faults field.ErrorList) {
	Rewrite(value, path, func(path *field.Path, scalar any) any {
		text, _ := scalar.(string)
		if key, isKey := scalar.(Key); isKey {
			text = string(key)
		}
		if i := strings.IndexFunc(text, isUnsafe); i >= 0 {
			char, _ := utf8.DecodeRuneInString(text[i:])
			faults = append(faults, Fault(path, "has the character %U, which cannot reach a cluster unchanged: remove it", char))
		}
		return scalar
	})
	return faults
}

// privateUse moves an unsafe character to where the YAML parser lets it through, so that UnsafeText can give its path.
const privateUse = 0xf0000

// shiftUnsafe returns the text for the parser, and the function that undoes the shift in what it has parsed.
func shiftUnsafe(text []byte) ([]byte, func(string) string) {
	if !bytes.ContainsFunc(text, isUnsafe) {
		return text, func(parsed string) string { return parsed }
	}
	shift := func(from, to rune) func(rune) rune {
		return func(char rune) rune {
			if isUnsafe(char - from) {
				return char - from + to
			}
			return char
		}
	}
	return bytes.Map(shift(0, privateUse), text), func(parsed string) string { return strings.Map(shift(privateUse, 0), parsed) }
}
