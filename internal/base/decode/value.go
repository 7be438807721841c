package decode

import (
	"encoding/json"
	"maps"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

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

// Key is a map's key, as Rewrite passes it and takes it back.
type Key string

// Rewrite returns a copy of a parsed value, with what change makes of each scalar and each Key. It goes by the order of the keys.
func Rewrite(value any, path *field.Path, change func(path *field.Path, scalar any) any) any {
	switch value := value.(type) {
	case map[string]any:
		result := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			path := path.Child(Printable(key))
			result[string(change(path, Key(key)).(Key))] = Rewrite(value[key], path, change)
		}
		return result
	case []any:
		result := make([]any, len(value))
		for i, item := range value {
			result[i] = Rewrite(item, path.Index(i), change)
		}
		return result
	}
	return change(path, value)
}
