package addon

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

const stateFormat = 1

// State is the file in which Extensions travel from one cluster to another. It holds credentials.
type State struct {
	FormatVersion   int              `json:"formatVersion"`
	Seed            string           `json:"seed"`
	ClusterIdentity string           `json:"clusterIdentity"`
	Extensions      []savedExtension `json:"extensions"`
}

type savedExtension struct {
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

func (e *savedExtension) ref() object.Ref {
	return object.Seed.Ref(object.ExtensionKind, e.Namespace, e.Name)
}

// ReadState reads a state file. Its errors quote nothing from it.
func ReadState(path string) (*State, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, failure.Invalid.New("reading the state file: %w", err)
	}
	state := &State{}
	err = json.Unmarshal(content, state)
	switch {
	case state.FormatVersion > stateFormat:
		return nil, failure.Invalid.New("%s has format %d, and this release reads format %d", path, state.FormatVersion, stateFormat).
			WithRemedy("Run the release of landscaper-gardenlet that wrote it, or a later one.")
	case err != nil || state.FormatVersion != stateFormat || !state.whole():
		return nil, failure.Invalid.New("%s is not a state file that migrate wrote, or it is damaged", path)
	}
	return state, nil
}

// whole reports whether the file has an object for each resource that it names.
func (s *State) whole() bool {
	return len(s.Extensions) > 0 && !slices.ContainsFunc(s.Extensions, func(saved savedExtension) bool {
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

func (s *State) find(ref object.Ref) *savedExtension {
	if s == nil {
		return nil
	}
	if i := slices.IndexFunc(s.Extensions, func(saved savedExtension) bool { return saved.ref() == ref }); i >= 0 {
		return &s.Extensions[i]
	}
	return nil
}

// fits makes sure that no state is left behind in the file.
func (s *State) fits(addons []*Addon) error {
	if s == nil {
		return nil
	}
	var errs []error
	for _, saved := range s.Extensions {
		if !slices.ContainsFunc(addons, func(a *Addon) bool {
			return a.Manifest.Ref() == saved.ref() && a.Manifest.Text("spec", "type") == saved.Type
		}) {
			errs = append(errs, failure.Invalid.New("the state file has %s of type %q, and the imports do not", saved.ref(), saved.Type).
				WithRemedy("Declare each extension of the state file with the same namespace, name and type."))
		}
	}
	return errors.Join(errs...)
}

// write replaces the file in one step, and returns once it would survive a power cut.
func (s *State) write(path string) error {
	content, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	file, err := createBeside(path)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(append(content, '\n'))
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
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
