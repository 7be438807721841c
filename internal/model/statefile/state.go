// Package statefile is the file in which Extensions travel from one cluster to another.
package statefile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

const format = 1

// State is the file's content. It holds credentials.
type State struct {
	Path            string      `json:"-"`
	FormatVersion   int         `json:"formatVersion"`
	Seed            string      `json:"seed"`
	ClusterIdentity string      `json:"clusterIdentity"`
	Extensions      []Extension `json:"extensions"`
}

// Extension is one Extension's state.
type Extension struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Type      string `json:"type"`
	// UID tells the Extension that was saved from a later one of its name.
	UID types.UID `json:"uid"`
	// State and Resources are the Extension's status fields of these names.
	State     *runtime.RawExtension                      `json:"state,omitempty"`
	Resources []gardencorev1beta1.NamedResourceReference `json:"resources,omitempty"`
	// Objects are those that Resources names.
	Objects []*unstructured.Unstructured `json:"objects,omitempty"`
}

// Ref names the Extension.
func (e *Extension) Ref() object.Ref {
	return object.Seed.Ref(known.ExtensionKind, e.Namespace, e.Name)
}

// Read reads a state file. Its errors quote nothing from it.
func Read(path string) (*State, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, failure.Invalid.New("reading the state file: %w", err)
	}
	state := &State{Path: path}
	err = json.Unmarshal(content, state)
	switch {
	case state.FormatVersion > format:
		return nil, failure.Invalid.New("%s has format %d, and this release reads format %d", path, state.FormatVersion, format).
			WithRemedy("Run the release of landscaper-gardenlet that wrote it, or a later one.")
	case err != nil || state.FormatVersion != format || !state.whole():
		return nil, failure.Invalid.New("%s is not a state file that migrate wrote, or it is damaged", path)
	}
	return state, nil
}

// whole reports whether the file has an object for each resource that it names.
func (s *State) whole() bool {
	return len(s.Extensions) > 0 && !slices.ContainsFunc(s.Extensions, func(saved Extension) bool {
		return len(saved.Objects) != len(saved.Resources) || slices.Contains(saved.Objects, nil)
	})
}

// Names are those of the Extensions in the file.
func (s *State) Names() []string {
	names := make([]string, len(s.Extensions))
	for i, saved := range s.Extensions {
		names[i] = saved.Namespace + "/" + saved.Name
	}
	return names
}

// Find gives nil if the file does not have the Extension, or if there is no file.
func (s *State) Find(ref object.Ref) *Extension {
	if s == nil {
		return nil
	}
	if i := slices.IndexFunc(s.Extensions, func(saved Extension) bool { return saved.Ref() == ref }); i >= 0 {
		return &s.Extensions[i]
	}
	return nil
}

// Open reads what a killed migrate has saved, if anything, and makes sure that the file can be written.
func Open(path, seedName, clusterIdentity string) (*State, error) {
	state, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		state = &State{Path: path, FormatVersion: format, Seed: seedName, ClusterIdentity: clusterIdentity}
	} else if err != nil {
		return nil, err
	}
	probe, err := createBeside(path)
	if err != nil {
		return nil, failure.Invalid.New("the state file cannot be written: %w", err)
	}
	return state, errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// Write replaces the file in one step, and returns once it would survive a power cut.
func (s *State) Write() error {
	content, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	file, err := createBeside(s.Path)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(append(content, '\n'))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), s.Path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(s.Path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// createBeside uses a fixed name, so that what a killed run left is cleared by the next.
func createBeside(path string) (*os.File, error) {
	path += ".partial"
	_ = os.Remove(path)
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}
