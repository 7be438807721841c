package decode

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// checkJSON enforces on valid JSON what encoding/json does not: unique keys, whole characters, and our limits.
func checkJSON(text []byte, limit int64) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	for entries := int64(0); entries <= limit/entrySize; {
		_, err := decoder.ReadToken()
		fault, isFault := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case isFault && errors.Is(err, jsontext.ErrDuplicateName):
			return duplicateKey(lineAt(text, int(fault.ByteOffset)), fault.JSONPointer.LastToken())
		case err != nil:
			return atLine(lineAt(text, int(decoder.InputOffset())), "an escape stands for half a character")
		case decoder.StackDepth() > MaxDepth:
			return atLine(lineAt(text, int(decoder.InputOffset())), "%v", errTooDeep)
		}
		// A value has ended, unless the token was an opening bracket or a key.
		if around, length := decoder.StackIndex(decoder.StackDepth()); length > 0 && (around == '[' || around == '{' && length%2 == 0) {
			entries++
		}
	}
	return tooManyEntries(limit)
}
