package addon

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"sync"

	"github.com/andybalholm/brotli"
	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	"github.com/gardener/gardener/pkg/utils/managedresources"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// compressing keeps memory flat, since each compressor takes megabytes.
var compressing sync.Mutex

// pack puts a ManagedResource's objects into Secrets, and makes it refer to them.
func (a *Addon) pack(objects []*unstructured.Unstructured) error {
	compressing.Lock()
	parts, err := compress(objects)
	compressing.Unlock()
	if err != nil {
		return err
	}
	var references []any
	for _, data := range parts {
		name := fmt.Sprintf("%s%.200s-%s", managedresources.SecretPrefix, a.Manifest.GetName(), object.Hash(data)[:8])
		ref := object.Seed.Ref(object.SecretKind, a.Manifest.GetNamespace(), name)
		a.Content = append(a.Content, object.New(ref, "v1", &corev1.Secret{Immutable: new(true), Data: data}))
		references = append(references, map[string]any{"name": name})
	}
	return unstructured.SetNestedSlice(a.Manifest.Object, references, "spec", "secretRefs")
}

// compress packs objects as Gardener does, and halves the list until each part fits a Secret.
func compress(objects []*unstructured.Unstructured) ([]map[string][]byte, error) {
	registry := managedresources.NewRegistry(runtime.NewScheme(), kubernetes.SeedCodec, kubernetes.SeedSerializer)
	for i, manifest := range objects {
		serialized, err := yaml.Marshal(manifest.Object)
		if err != nil {
			return nil, err
		}
		// The registry adds no separator after text that ends like one, as a ConfigMap's last line may.
		registry.AddSerialized(fmt.Sprintf("%09d", i), append(serialized, "---\n"...))
	}
	data, err := registry.SerializedObjects()
	if err != nil || len(data[resourcesv1alpha1.CompressedDataKey]) <= corev1.MaxSecretSize {
		return []map[string][]byte{data}, err
	}
	if len(objects) == 1 {
		return nil, failure.Invalid.New("%s %s is larger than a Secret's 1 MiB even when compressed",
			objects[0].GetKind(), objects[0].GetName())
	}
	first, err := compress(objects[:len(objects)/2])
	if err != nil {
		return nil, err
	}
	second, err := compress(objects[len(objects)/2:])
	return append(first, second...), err
}

// ContentRefs names the Secrets that a ManagedResource refers to.
func ContentRefs(resource *object.Object) []object.Ref {
	var refs []object.Ref
	references, _ := resource.Field("spec", "secretRefs").([]any)
	for _, reference := range references {
		name, _ := reference.(map[string]any)["name"].(string)
		refs = append(refs, object.Seed.Ref(object.SecretKind, resource.GetNamespace(), name))
	}
	return refs
}

// Unpack gives the objects in a ManagedResource's Secret, as far as they can be read.
func Unpack(secret *object.Object) []*object.Object {
	compressed, _ := base64.StdEncoding.DecodeString(secret.Text("data", resourcesv1alpha1.CompressedDataKey))
	decoder := utilyaml.NewYAMLToJSONDecoder(brotli.NewReader(bytes.NewReader(compressed)))
	var objects []*object.Object
	for {
		content := &unstructured.Unstructured{}
		if decoder.Decode(content) != nil {
			return objects
		}
		objects = append(objects, &object.Object{Unstructured: content, Side: object.Seed})
	}
}
