package chart

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"unicode"

	yaml "go.yaml.in/yaml/v2"
	sigsyaml "sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
)

// A tree is JSON data in the form that unstructured objects use: whole numbers are int64, so trees compare exactly.
type tree = map[string]any

func toTree(value any) (tree, error) {
	var result tree
	if err := decode.Into(value, &result); err != nil || result == nil {
		return tree{}, err
	}
	return result, nil
}

func decodeYAML(text string) (tree, error) {
	data, err := sigsyaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	return toTree(json.RawMessage(data))
}

// encodeYAML falls back on JSON, which is YAML too, for the few trees that the YAML library gets wrong, such as one
// with the key "<<".
func encodeYAML(value tree) (string, error) {
	if text, err := yaml.Marshal(value); err == nil {
		if again, err := decodeYAML(string(text)); err == nil && reflect.DeepEqual(again, value) {
			return string(text), nil
		}
	}
	text, err := json.MarshalIndent(value, "", "  ")
	var escaped strings.Builder
	for _, r := range string(text) {
		if r > '~' && r <= 0xffff && !unicode.IsPrint(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r) // JSON allows these bare, and YAML does not.
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String() + "\n", err
}

// subtrees returns the maps in a list.
func subtrees(list any) []tree {
	items, _ := list.([]any)
	var result []tree
	for _, item := range items {
		if item, ok := item.(tree); ok {
			result = append(result, item)
		}
	}
	return result
}
