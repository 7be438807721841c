// Package checkpoint is the record, in the seed cluster, of how the objects were while the gardenlet last worked. It is
// written before a change and deleted after it, so that the run after a killed one can still go back.
package checkpoint

import (
	"encoding/json"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

const (
	contentKey = "checkpoint.json"
	format     = 1
)

// Checkpoint holds credentials.
type Checkpoint struct {
	FormatVersion int `json:"formatVersion"`
	// Version is the gardenlet's.
	Version string `json:"version"`
	// These three are the Seed's.
	SeedSpec        gardencorev1beta1.SeedSpec `json:"seedSpec"`
	SeedLabels      map[string]string          `json:"seedLabels,omitempty"`
	SeedAnnotations map[string]string          `json:"seedAnnotations,omitempty"`
	Objects         []Entry                    `json:"objects"`
}

// Entry is one object that has changed since.
type Entry struct {
	object.Ref

	// Content is nil for an object that did not exist.
	Content *unstructured.Unstructured `json:"content,omitempty"`
	// Replaced marks one that an update cannot change back.
	Replaced bool `json:"replaced,omitempty"`
	// Widened marks one that selects the old pods and the new, and has to until the new are gone.
	Widened bool `json:"widened,omitempty"`
}

// New begins a checkpoint for a Seed on which a gardenlet has reported.
func New(seed *gardencorev1beta1.Seed) *Checkpoint {
	return &Checkpoint{
		FormatVersion: format, Version: seed.Status.Gardener.Version,
		SeedSpec: seed.Spec, SeedLabels: seed.Labels, SeedAnnotations: seed.Annotations,
	}
}

// Add records an object, which may be nil, unless an earlier state of it is recorded. It returns the entry.
func (c *Checkpoint) Add(ref object.Ref, live *object.Object) *Entry {
	if entry := c.Find(ref); entry != nil {
		return entry
	}
	entry := Entry{Ref: ref}
	if live != nil {
		entry.Content = live.Portable().Unstructured
	}
	c.Objects = append(c.Objects, entry)
	return &c.Objects[len(c.Objects)-1]
}

// Find gives nil for an object that is not recorded.
func (c *Checkpoint) Find(ref object.Ref) *Entry {
	if i := slices.IndexFunc(c.Objects, func(entry Entry) bool { return entry.Ref == ref }); i >= 0 {
		return &c.Objects[i]
	}
	return nil
}

// Manifest puts the object back. It is nil if there is no entry, or if there was no object.
func (e *Entry) Manifest() *object.Object {
	if e == nil || e.Content == nil {
		return nil
	}
	return &object.Object{Unstructured: e.Content.DeepCopy(), Side: e.Side}
}

// Manifest is the checkpoint's Secret.
func (c *Checkpoint) Manifest(seedName string) *object.Object {
	content, _ := json.Marshal(c) // All of it came from JSON.
	return object.New(known.Checkpoint, "v1", &corev1.Secret{Data: map[string][]byte{contentKey: content}}).Own(seedName)
}

// Parse gives nil for no Secret, and for one that this release cannot read.
func Parse(live *object.Object) *Checkpoint {
	parsed := &Checkpoint{}
	if json.Unmarshal(live.Data(contentKey), parsed) != nil || parsed.FormatVersion != format {
		return nil
	}
	return parsed
}
