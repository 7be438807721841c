package imports

import (
	"fmt"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
)

func (v *validator) addons(in *Imports) {
	resources, seen := field.NewPath("managedResources"), map[string]bool{}
	for i, resource := range in.ManagedResources {
		v.managedResource(resources.Index(i), resource)
		v.unique(resources.Index(i).Child("name"), seen, resource.Namespace+"/"+resource.Name)
	}
	extensions, seen := field.NewPath("extensions"), map[string]bool{}
	for i, extension := range in.Extensions {
		v.extension(extensions.Index(i), extension)
		v.unique(extensions.Index(i).Child("name"), seen, extension.Namespace+"/"+extension.Name)
	}

	const needsCluster = "cannot be set together with registerOnly, which does not touch the seed cluster"
	if in.RegisterOnly && len(in.ManagedResources) > 0 {
		v.fault(resources, needsCluster)
	}
	if in.RegisterOnly && len(in.Extensions) > 0 {
		v.fault(extensions, needsCluster)
	}
}

func (v *validator) managedResource(path *field.Path, resource ManagedResource) {
	v.objectKey(path, resource.Namespace, resource.Name)
	v.timeout(path.Child("timeout"), resource.Timeout)
	v.chart(path.Child("chart"), resource.Chart, "builtin:shoot-access")
	if resource.Class != nil && *resource.Class == "" && resource.Namespace == addonNamespace {
		v.fault(path.Child("namespace"), "must be a hosted Shoot's control-plane namespace, since the class is empty")
	}

	switch hasChart, hasManifests := resource.Chart != "", len(resource.Manifests) > 0; {
	case hasChart && hasManifests:
		v.fault(path.Child("chart"), "cannot be set together with manifests")
	case !hasChart && !hasManifests:
		v.add(field.Required(path.Child("manifests"), "give manifests or a chart"))
	case !hasChart && len(resource.Values) > 0:
		v.fault(path.Child("values"), "needs a chart; manifests are not templates")
	}
	v.deliverable(path.Child("values"), resource.Values, true)
	seen := map[string]bool{}
	for i, manifest := range resource.Manifests {
		v.manifest(path.Child("manifests").Index(i), manifest, seen)
	}
}

func (v *validator) manifest(path *field.Path, manifest runtime.RawExtension, seen map[string]bool) {
	content, ok := v.object(path, manifest)
	if !ok {
		return
	}
	v.deliverable(path, content, false)
	object, findings := decode.As[metav1.PartialObjectMetadata](content, path)
	var own validator
	groupVersion, err := schema.ParseGroupVersion(object.APIVersion)
	if err != nil || groupVersion.Version == "" {
		own.add(field.Required(path.Child("apiVersion"), "such as v1 or apps/v1"))
	}
	if object.Kind == "" {
		own.add(field.Required(path.Child("kind"), ""))
	}
	if object.Name == "" {
		own.add(field.Required(path.Child("metadata", "name"), ""))
	}
	if len(own.faults) == 0 {
		own.unique(path, seen, strings.Join([]string{groupVersion.Group, object.Kind, object.Namespace, object.Name}, "/"))
	}
	v.add(decode.Followed(findings.Mismatched, own.faults)...)
}

// deliverable refuses the text that an add-on would lose on its way through YAML, and perhaps through Helm.
func (v *validator) deliverable(path *field.Path, content map[string]any, templated bool) {
	decode.Rewrite(content, path, func(path *field.Path, scalar any) any {
		switch text := fmt.Sprint(scalar); {
		case scalar == decode.Key("<<"):
			v.fault(path, "cannot be a key: YAML would take it for a merge")
		case templated && strings.Contains(text, "<no value>"):
			v.fault(path, "has the text <no value>, which Helm removes from all that it renders")
		case templated && strings.ContainsAny(text, "\u2028\u2029"):
			v.fault(path, "has the character U+2028 or U+2029, at which Helm's toYaml breaks a line that it then does not indent: remove it")
		}
		return scalar
	})
}

func (v *validator) extension(path *field.Path, extension Extension) {
	if extension.Type == "" {
		v.add(field.Required(path.Child("type"), ""))
	}
	if extension.Name != "" {
		v.name(path.Child("name"), extension.Name, validation.IsDNS1123Subdomain)
	}
	v.name(path.Child("namespace"), extension.Namespace, validation.IsDNS1123Label)
	v.timeout(path.Child("timeout"), extension.Timeout)
	oneOf(v, path.Child("class"), extension.Class, seedClass, "shoot", "garden")
	if extension.Class == seedClass && extension.Namespace == v1beta1constants.GardenNamespace {
		v.fault(path.Child("namespace"), "cannot be garden: the gardenlet deletes Extensions there that the Seed's spec.extensions lacks")
	}
	if extension.ProviderConfig != nil {
		v.object(path.Child("providerConfig"), *extension.ProviderConfig)
	}

	lifecycle := path.Child("lifecycle")
	oneOf(v, lifecycle.Child("reconcile"), extension.Lifecycle.Reconcile, AfterGardenlet, BeforeGardenlet)
	oneOf(v, lifecycle.Child("delete"), extension.Lifecycle.Delete, First, Last)
	oneOf(v, lifecycle.Child("migrate"), extension.Lifecycle.Migrate, First, Last)
}

func (v *validator) object(path *field.Path, raw runtime.RawExtension) (content map[string]any, ok bool) {
	if decode.Into(raw, &content) != nil || content == nil {
		v.fault(path, "must be an object")
		return nil, false
	}
	return content, true
}
