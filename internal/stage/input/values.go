package input

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Dotted paths in a GardenletConfiguration.
const (
	seedName = "seedConfig.metadata.name"
	seedSpec = "seedConfig.spec"
)

func get(values map[string]any, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(values, strings.Split(path, ".")...)
	return value
}

func isSet(values map[string]any, path string) bool {
	value := get(values, path)
	return value != nil && value != ""
}

// setDefault puts a value at a path that has none. An empty text is no value.
func setDefault(values map[string]any, path string, value any) {
	if value != "" && !isSet(values, path) {
		// This fails only below a value that is no map, which validation reports.
		_ = unstructured.SetNestedField(values, value, strings.Split(path, ".")...)
	}
}

// withoutNulls removes the keys that are null, which have done their work of masking an inherited value.
// A providerConfig belongs to its extension, and stays as it is.
func withoutNulls(values map[string]any) map[string]any {
	for key, value := range values {
		if value == nil {
			delete(values, key)
		} else if inner, ok := value.(map[string]any); ok && key != "providerConfig" {
			withoutNulls(inner)
		}
	}
	return values
}
