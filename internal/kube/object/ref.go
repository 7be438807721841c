// Package object names the objects of the two clusters, and marks those that are ours.
package object

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Side is one of the two clusters.
type Side string

// The two sides.
const (
	Garden Side = "garden"
	Seed   Side = "seed"
)

// Ref identifies an object. It has no API version, since an object stays the same when a chart moves to a new one.
// Without a name, it stands for all objects of its kind in its namespace.
type Ref struct {
	Side      Side   `json:"cluster"`
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Ref names an object on this side.
func (s Side) Ref(kind schema.GroupKind, namespace, name string) Ref {
	return Ref{Side: s, Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// Secret names the Secret that a reference on this side points to.
func (s Side) Secret(reference corev1.SecretReference) Ref {
	return s.Ref(SecretKind, reference.Namespace, reference.Name)
}

// GroupKind is the object's kind.
func (r Ref) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// Key is the object's key within its kind.
func (r Ref) Key() client.ObjectKey { return client.ObjectKey{Namespace: r.Namespace, Name: r.Name} }

// String is Kind/namespace/name.
func (r Ref) String() string { return path.Join(r.Kind, r.Namespace, r.Name) }

// Compare orders references by side, kind, namespace and name.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(
		cmp.Compare(r.Side, other.Side),
		cmp.Compare(r.Kind, other.Kind),
		cmp.Compare(r.Group, other.Group),
		cmp.Compare(r.Namespace, other.Namespace),
		cmp.Compare(r.Name, other.Name),
	)
}

// Summary names the first few of many objects.
func Summary(refs []Ref) string { return summary(refs, 5) }

// Names names all of the objects.
func Names(refs []Ref) string { return summary(refs, len(refs)) }

func summary(refs []Ref, most int) string {
	refs = slices.Compact(slices.SortedFunc(slices.Values(refs), Ref.Compare))
	names := make([]string, min(len(refs), most))
	for i := range names {
		names[i] = refs[i].String()
	}
	if len(refs) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(refs)-most)
	}
	return strings.Join(names, ", ")
}
