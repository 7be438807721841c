package main

import (
	"path"
	"reflect"
	"slices"
	"strings"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	lsv1alpha1 "github.com/gardener/landscaper/apis/core/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
)

// schema is the part of JSON Schema draft-07 that the imports need.
type schema struct {
	Schema      string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	Type        any                `json:"type,omitempty"` // a name, or a list of names
	Enum        []any              `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Additional  any                `json:"additionalProperties,omitempty"` // a schema, or false
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

var (
	// A key with nothing under it is null. That is no fault: it unsets the field, or masks a parent's.
	objectOrNull = []string{"object", "null"}
	textMap      = &schema{Type: objectOrNull, Additional: &schema{Type: "string"}}

	// byType has the types whose form in a file is not their form in Go.
	byType = map[reflect.Type]schema{
		reflect.TypeFor[metav1.Duration]():      {Type: "string", Pattern: `^[-+]?(0|([0-9]*\.?[0-9]+(ns|us|µs|ms|s|m|h))+)$`},
		reflect.TypeFor[metav1.Time]():          {Type: []string{"string", "null"}},
		reflect.TypeFor[metav1.FieldsV1]():      {Type: objectOrNull},
		reflect.TypeFor[resource.Quantity]():    {Type: []string{"string", "number"}},
		reflect.TypeFor[intstr.IntOrString]():   {Type: []string{"string", "integer"}},
		reflect.TypeFor[runtime.RawExtension](): {Type: objectOrNull},
		reflect.TypeFor[lsv1alpha1.AnyJSON]():   {Type: []string{"object", "string", "null"}},
		reflect.TypeFor[[]byte]():               {Type: "string"},
		reflect.TypeFor[imports.Document]():     {Type: []string{"object", "string", "null"}},
		reflect.TypeFor[imports.SecretData](): {
			Type: objectOrNull, Properties: map[string]*schema{"stringData": textMap}, Additional: &schema{Type: "string"},
		},
	}

	enums = map[string][]any{
		"Imports.APIVersion": {imports.APIVersion},
		"Imports.Kind":       {imports.Kind},
		"Imports.Bootstrap": {
			seedmanagementv1alpha1.BootstrapToken, seedmanagementv1alpha1.BootstrapServiceAccount, seedmanagementv1alpha1.BootstrapNone,
		},
		"Lifecycle.Reconcile": {imports.AfterGardenlet, imports.BeforeGardenlet},
		"Lifecycle.Delete":    {imports.First, imports.Last},
		"Lifecycle.Migrate":   {imports.First, imports.Last},
	}

	// oldFields are the fields of 2022 that imports.Load converts or ignores.
	oldFields = map[reflect.Type]struct {
		name  string
		value reflect.Type
	}{
		reflect.TypeFor[seedmanagementv1alpha1.GardenletDeployment]():     {"vpa", reflect.TypeFor[bool]()},
		reflect.TypeFor[gardenletconfigv1alpha1.GardenClientConnection](): {"gardenClusterCACert", reflect.TypeFor[string]()},
		reflect.TypeFor[gardencorev1beta1.SeedSpec]():                     {"secretRef", reflect.TypeFor[corev1.SecretReference]()},
		reflect.TypeFor[gardencorev1beta1.Backup]():                       {"secretRef", reflect.TypeFor[corev1.SecretReference]()},
		reflect.TypeFor[gardencorev1beta1.SeedDNSProvider]():              {"secretRef", reflect.TypeFor[corev1.SecretReference]()},
	}
)

type generator struct {
	comments    map[string]string
	definitions map[string]*schema
}

func generate(comments map[string]string) *schema {
	g := generator{comments: comments, definitions: map[string]*schema{}}
	root := g.object(reflect.TypeFor[imports.Imports]())
	root.Schema, root.Title = "http://json-schema.org/draft-07/schema#", "Imports of landscaper-gardenlet"
	root.Type, root.Required, root.Definitions = "object", []string{"apiVersion", "kind"}, g.definitions
	return root
}

func (g generator) of(t reflect.Type) *schema {
	if special, ok := byType[t]; ok {
		return &special
	}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return g.of(t.Elem())
	case t.Kind() == reflect.Struct:
		return g.reference(t)
	case t.Kind() == reflect.Map:
		return &schema{Type: objectOrNull, Additional: nullable(g.of(t.Elem()))}
	case t.Kind() == reflect.Slice:
		return &schema{Type: []string{"array", "null"}, Items: g.of(t.Elem())}
	case t.Kind() == reflect.Interface:
		return &schema{}
	case t.Kind() == reflect.String:
		return &schema{Type: "string"}
	case t.Kind() == reflect.Bool:
		return &schema{Type: "boolean"}
	case zero.CanFloat():
		return &schema{Type: "number"}
	}
	return &schema{Type: "integer"}
}

func nullable(s *schema) *schema {
	if name, ok := s.Type.(string); ok {
		s.Type = []string{name, "null"}
	}
	return s
}

// reference defines a struct once, under a name such as core.v1.Volume.
func (g generator) reference(t reflect.Type) *schema {
	parent, name := path.Split(t.PkgPath())
	if strings.HasPrefix(name, "v1") {
		name = path.Base(parent) + "." + name
	}
	name += "." + t.Name()
	if _, known := g.definitions[name]; !known {
		g.definitions[name] = nil // ends the recursion of a type that holds itself
		g.definitions[name] = g.object(t)
	}
	return &schema{Ref: "#/definitions/" + name}
}

func (g generator) object(t reflect.Type) *schema {
	object := &schema{Type: objectOrNull, Properties: map[string]*schema{}, Additional: false}
	ours := t.PkgPath() == reflect.TypeFor[imports.Imports]().PkgPath()
	for name, field := range decode.Fields(t) {
		if ours && name == "componentConfiguration" {
			field.Type = reflect.TypeFor[gardenletconfigv1alpha1.GardenletConfiguration]()
		}
		property := g.of(field.Type)
		// Gardener's types require nothing here, since a parent or a Shoot may supply any field.
		if id := t.Name() + "." + field.Name; ours {
			property.Enum = enums[id]
			property = described(property, strings.Replace(g.comments[id], field.Name, name, 1))
			if !strings.Contains(field.Tag.Get("json"), ",omit") {
				object.Required = append(object.Required, name)
			}
		}
		object.Properties[name] = property
	}
	slices.Sort(object.Required)
	if old, ok := oldFields[t]; ok {
		object.Properties[old.name] = described(g.of(old.value), "Deprecated: converted or ignored, with a warning.")
	}
	return object
}

func described(s *schema, description string) *schema {
	if s.Ref != "" { // Draft-07 ignores the siblings of $ref.
		s = &schema{AllOf: []*schema{s}}
	}
	s.Description = description
	return s
}
