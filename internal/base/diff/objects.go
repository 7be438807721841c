package diff

import (
	"reflect"
	"slices"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// volatileAnnotations change without anyone meaning to change the object. The last may also hold a Secret's data.
var volatileAnnotations = []string{
	"deployment.kubernetes.io/revision",
	v1beta1constants.GardenerOperation,
	v1beta1constants.GardenerTimestamp,
	corev1.LastAppliedConfigAnnotation,
}

// Same reports whether two versions of an object mean the same.
func Same(a, b *object.Object) bool { return reflect.DeepEqual(meaning(a), meaning(b)) }

// Objects lists what differs between two versions of an object, with credentials hidden.
func Objects(from, to *object.Object) []Field {
	before, after := meaning(from), meaning(to)
	fields := slices.DeleteFunc(Fields(before, after), func(field Field) bool {
		return strings.Contains(field.Path, object.ChecksumAnnotation)
	})

	// A field is shown as it is in the objects without their credentials. One that is the same there was a credential.
	hideCredentials(before)
	hideCredentials(after)
	harmless := Fields(before, after)
	for i, field := range fields {
		fields[i] = Field{Path: field.Path, From: progress.Hidden, To: progress.Hidden}
		if j := slices.IndexFunc(harmless, func(other Field) bool { return other.Path == field.Path }); j >= 0 {
			fields[i] = harmless[j]
		}
	}
	return fields
}

// HideCredentials overwrites a Secret's data, variables that look like credentials, and passwords in URLs.
func HideCredentials(manifest *unstructured.Unstructured) { hideCredentials(manifest.Object) }

func hideCredentials(value any) any {
	switch value := value.(type) {
	case string:
		return progress.HidePasswords(value)
	case []any:
		for i, item := range value {
			value[i] = hideCredentials(item)
		}
	case map[string]any:
		name, _ := value["name"].(string)
		for key, item := range value {
			value[key] = hideCredentials(item)
			if data, ok := item.(map[string]any); ok && value["kind"] == object.SecretKind.Kind && (key == "data" || key == "stringData") {
				for key := range data {
					data[key] = progress.Hidden
				}
			}
			if key == "value" && progress.NamesSecret(name) {
				value[key] = progress.Hidden
			}
		}
	}
	return value
}

// Overlay guesses what applying desired to live gives, for when the server cannot be asked. It shares nothing with either.
func Overlay(live, desired *object.Object) *object.Object {
	content := overlay(live.DeepCopy().Object, desired.DeepCopy().Object).(map[string]any)
	return &object.Object{Unstructured: &unstructured.Unstructured{Object: content}, Side: live.Side}
}

// meaning is the object without what its server maintains.
func meaning(o *object.Object) map[string]any {
	content := o.DeepCopy().Object
	metadata, _ := content["metadata"].(map[string]any)
	annotations := map[string]any{}
	for key, value := range o.GetAnnotations() {
		annotations[key] = value
	}
	for _, key := range volatileAnnotations {
		delete(annotations, key)
	}
	content["metadata"] = map[string]any{"labels": metadata["labels"], "annotations": annotations}
	delete(content, "status")
	return content
}
