package main

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	lsv1alpha1 "github.com/gardener/landscaper/apis/core/v1alpha1"
	"github.com/invopop/jsonschema"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
)

// reflected is the schema of a kind of file, with what both kinds have in common.
func reflected(file any, kind string) (*jsonschema.Schema, error) {
	reflector := jsonschema.Reflector{Anonymous: true, ExpandedStruct: true, Namer: definitionName, Mapper: formInFiles, AdditionalFields: fieldsInFiles}
	if err := reflector.AddGoComments(path.Dir(reflect.TypeFor[imports.Imports]().PkgPath()), "imports", jsonschema.WithFullComment()); err != nil {
		return nil, err
	}
	root := reflector.Reflect(file)
	for name, definition := range root.Definitions {
		// Gardener's types require nothing here, since a parent or a Shoot may supply any field.
		if !strings.HasPrefix(name, "imports.") {
			definition.Required = nil
		}
		adapt(definition)
	}
	adapt(root)

	root.Version, root.Title = "http://json-schema.org/draft-07/schema#", kind+" of landscaper-gardenlet"
	root.Type, root.Extras, root.Required = "object", nil, append([]string{"apiVersion", "kind"}, root.Required...)
	root.Properties.Value("apiVersion").Enum = []any{imports.APIVersion}
	root.Properties.Value("kind").Enum = []any{kind}
	cmp.Or(root.Definitions["imports.Imports"], root).Properties.Value("bootstrap").Enum = []any{
		seedmanagementv1alpha1.BootstrapToken, seedmanagementv1alpha1.BootstrapServiceAccount, seedmanagementv1alpha1.BootstrapNone,
	}
	lifecycle := root.Definitions["imports.Lifecycle"].Properties
	lifecycle.Value("reconcile").Enum = []any{imports.AfterGardenlet, imports.BeforeGardenlet}
	lifecycle.Value("delete").Enum = []any{imports.First, imports.Last}
	lifecycle.Value("migrate").Enum = []any{imports.First, imports.Last}
	return root, nil
}

func importsSchema() (*jsonschema.Schema, error) { return reflected(imports.Imports{}, imports.Kind) }

func fleetSchema() (*jsonschema.Schema, error) {
	root, err := reflected(imports.FleetFile{}, imports.FleetKind)
	if err != nil {
		return nil, err
	}
	defaults := *root.Definitions["imports.Imports"]
	defaults.Properties = jsonschema.NewProperties()
	for name, property := range root.Definitions["imports.Imports"].Properties.FromOldest() {
		if !slices.Contains(imports.AboutOneSeed, name) {
			defaults.Properties.Set(name, property)
		}
	}
	root.Definitions["imports.Defaults"] = &defaults
	for _, holder := range []*jsonschema.Schema{root, root.Definitions["imports.FleetFileWave"]} {
		holder.Properties.Value("defaults").Ref = "#/$defs/imports.Defaults"
	}
	return root, nil
}

// definitionName is a name such as core.v1.Volume, since several packages have types of the same name.
func definitionName(t reflect.Type) string {
	if t.Kind() != reflect.Struct {
		return t.Name()
	}
	parent, name := path.Split(t.PkgPath())
	if strings.HasPrefix(name, "v1") {
		name = path.Base(parent) + "." + name
	}
	return name + "." + t.Name()
}

// formInFiles describes the types whose form in a file is not their form in Go.
func formInFiles(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[metav1.Duration]():
		return &jsonschema.Schema{Type: "string", Pattern: `^[-+]?(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`}
	case reflect.TypeFor[metav1.Time]():
		return anyOf("string", "null")
	case reflect.TypeFor[metav1.FieldsV1](), reflect.TypeFor[runtime.RawExtension]():
		return anyOf("object", "null")
	case reflect.TypeFor[resource.Quantity]():
		return anyOf("string", "number")
	case reflect.TypeFor[intstr.IntOrString]():
		return anyOf("string", "integer")
	case reflect.TypeFor[lsv1alpha1.AnyJSON](), reflect.TypeFor[imports.Document]():
		return anyOf("object", "string", "null")
	case reflect.TypeFor[imports.SecretData]():
		texts := func() *jsonschema.Schema {
			return &jsonschema.Schema{Type: "object", AdditionalProperties: &jsonschema.Schema{Type: "string"}}
		}
		data := texts()
		data.Properties = jsonschema.NewProperties()
		data.Properties.Set("stringData", texts())
		return data
	}
	return nil
}

func anyOf(types ...string) *jsonschema.Schema {
	return &jsonschema.Schema{Extras: map[string]any{"type": types}}
}

// fieldsInFiles gives componentConfiguration its real type, and adds the fields of 2022 that imports.Load still takes.
func fieldsInFiles(t reflect.Type) []reflect.StructField {
	old := func(name string, t reflect.Type) []reflect.StructField {
		tag := `json:"` + name + `" jsonschema_description:"Deprecated: converted or ignored, with a warning."`
		return []reflect.StructField{{Name: "Old", Type: t, Tag: reflect.StructTag(tag)}}
	}
	switch t {
	case reflect.TypeFor[imports.Imports](), reflect.TypeFor[imports.Parent]():
		configuration, _ := t.FieldByName("ComponentConfiguration")
		configuration.Type = reflect.TypeFor[gardenletconfigv1alpha1.GardenletConfiguration]()
		return []reflect.StructField{configuration}
	case reflect.TypeFor[seedmanagementv1alpha1.GardenletDeployment]():
		return old("vpa", reflect.TypeFor[bool]())
	case reflect.TypeFor[gardenletconfigv1alpha1.GardenClientConnection]():
		return old("gardenClusterCACert", reflect.TypeFor[string]())
	case reflect.TypeFor[gardencorev1beta1.SeedSpec](), reflect.TypeFor[gardencorev1beta1.Backup](),
		reflect.TypeFor[gardencorev1beta1.SeedDNSProvider]():
		return old("secretRef", reflect.TypeFor[corev1.SecretReference]())
	}
	return nil
}

// adapt allows null for maps, lists and a map's values: a key with nothing under it unsets the field, or masks a
// parent's. It also begins each description with the field's name in a file, instead of its name in Go.
func adapt(s *jsonschema.Schema) {
	allowNull := func(s *jsonschema.Schema) { s.Type, s.Extras = "", anyOf(s.Type, "null").Extras }
	if s.Type == "object" || s.Type == "array" {
		allowNull(s)
	}
	if values := s.AdditionalProperties; values != nil && values.Type != "" {
		allowNull(values)
	}
	for name, property := range s.Properties.FromOldest() {
		if first, rest, _ := strings.Cut(property.Description, " "); strings.EqualFold(first, name) {
			property.Description = name + " " + strings.ReplaceAll(rest, "\n", " ")
		}
		adapt(property)
	}
}
