package diff

import (
	"reflect"
	"regexp"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/progress"
)

// volatileAnnotations change without anyone meaning to change the object. The last may also hold a Secret's data.
var volatileAnnotations = []string{
	"deployment.kubernetes.io/revision",
	v1beta1constants.GardenerOperation,
	v1beta1constants.GardenerTimestamp,
	corev1.LastAppliedConfigAnnotation,
}

var variable = regexp.MustCompile(`\benv\[(.+)\]\.value$`)

// Same reports whether two versions of an object mean the same.
func Same(a, b *object.Object) bool { return reflect.DeepEqual(meaning(a), meaning(b)) }

// Objects lists what differs between two versions of an object, with credentials hidden.
func Objects(from, to *object.Object) []Field {
	var fields []Field
	for _, field := range Fields(meaning(from), meaning(to)) {
		if strings.Contains(field.Path, object.ChecksumAnnotation) {
			continue
		}
		isData := strings.HasPrefix(field.Path, "data") || strings.HasPrefix(field.Path, "stringData")
		name := variable.FindStringSubmatch(field.Path)
		if isData && to.Ref().GroupKind() == object.SecretKind || name != nil && progress.NamesSecret(name[1]) {
			field.From, field.To = hide(field.From), hide(field.To)
		}
		fields = append(fields, field)
	}
	return fields
}

// Overlay guesses what applying desired to live gives, for when the server cannot be asked.
func Overlay(live, desired *object.Object) *object.Object {
	content := overlay(live.Object, desired.Object).(map[string]any)
	return &object.Object{Unstructured: &unstructured.Unstructured{Object: content}, Side: live.Side}
}

func hide(value string) string {
	if value == "" {
		return ""
	}
	return progress.Hidden
}

// meaning is the object without what its server maintains.
func meaning(o *object.Object) map[string]any {
	content := o.DeepCopy().Object
	annotations := map[string]any{}
	for key, value := range o.GetAnnotations() {
		annotations[key] = value
	}
	for _, key := range volatileAnnotations {
		delete(annotations, key)
	}
	content["metadata"] = map[string]any{"labels": o.Field("metadata", "labels"), "annotations": annotations}
	delete(content, "status")
	return content
}
