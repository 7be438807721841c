package chart

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"unicode"

	yaml "go.yaml.in/yaml/v2"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	sigsyaml "sigs.k8s.io/yaml"
)

// A tree is JSON data in the form that unstructured objects use: whole numbers are int64, so trees compare exactly.
type tree = map[string]any

func toTree(value any) (tree, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return decodeJSON(data)
}

func decodeJSON(data []byte) (result tree, err error) {
	if err = utiljson.Unmarshal(data, &result); result == nil {
		result = tree{}
	}
	return result, err
}

func decodeYAML(text string) (tree, error) {
	data, err := sigsyaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	return decodeJSON(data)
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

// rewriteText returns a copy of value with each string and each key rewritten.
func rewriteText(value any, rewrite func(string) any, rewriteKey func(string) string) any {
	switch value := value.(type) {
	case string:
		return rewrite(value)
	case []any:
		result := make([]any, len(value))
		for i, item := range value {
			result[i] = rewriteText(item, rewrite, rewriteKey)
		}
		return result
	case tree:
		result := make(tree, len(value))
		for key, item := range value {
			result[rewriteKey(key)] = rewriteText(item, rewrite, rewriteKey)
		}
		return result
	default:
		return value
	}
}
