package decode

import (
	"bytes"
	"encoding/json"
)

// checkJSON enforces on valid JSON what encoding/json does not: the depth limit and unique keys. It builds no tree,
// so a large descriptor costs little more than its size.
func checkJSON(text []byte) error {
	var (
		keys       [MaxDepth + 1]map[string]bool // of the open object at each depth
		depth      int
		start, end int // of the last string, with its quotes
	)
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			start = i
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			end = i + 1
		case ':':
			key := unquote(text[start:end])
			if keys[depth][key] {
				return duplicateKey(lineAt(text, start), key)
			}
			if keys[depth] == nil {
				keys[depth] = map[string]bool{}
			}
			keys[depth][key] = true
		case '{', '[':
			if depth++; depth > MaxDepth {
				return tooDeep(lineAt(text, i))
			}
		case '}', ']':
			// Clearing costs a map's capacity, so only small ones are reused.
			if len(keys[depth]) > 8 {
				keys[depth] = nil
			}
			clear(keys[depth])
			depth--
		}
	}
	return nil
}

func unquote(literal []byte) string {
	if bytes.IndexByte(literal, '\\') >= 0 {
		var text string
		if json.Unmarshal(literal, &text) == nil {
			return text
		}
	}
	return string(literal[1 : len(literal)-1])
}
