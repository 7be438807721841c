package addon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Migration moves the state of the imports' Extensions into a file.
type Migration struct {
	// State starts as what an earlier, killed run has saved.
	State *State
	// Deletions are the Extensions that are still in the cluster.
	Deletions []*apply.Change

	applier apply.Applier
	path    string
	leaving []*Addon
}

// PrepareMigration makes sure that each Extension is in the cluster or already in the file, and that the file can be written.
func PrepareMigration(applier apply.Applier, s *snapshot.Snapshot, path string) (*Migration, error) {
	m := &Migration{applier: applier, path: path}
	if err := m.openState(s); err != nil {
		return m, err
	}
	var errs []error
	for _, addon := range declaredExtensions(s.Config.Imports) {
		switch ref := addon.Manifest.Ref(); {
		case s.Live(ref).OwnedBy(s.SeedName):
			errs = append(errs, m.canLeave(s.Live(ref)))
			m.leaving = append(m.leaving, addon)
			m.Deletions = append(m.Deletions, &apply.Change{Action: apply.Delete, Ref: ref, Live: s.Live(ref)})
		case m.State.find(ref) == nil:
			errs = append(errs, failure.Invalid.New("the seed cluster has no %s of ours, and %s does not have its state", ref, path).
				WithRemedy("Give the state file of the migrate that removed it, or take the extension out of the imports."))
		}
	}
	return m, errors.Join(errs...)
}

func (m *Migration) canLeave(live *object.Object) error {
	switch saved := m.State.find(live.Ref()); {
	case saved != nil && saved.UID != live.GetUID():
		return failure.Invalid.New("%s holds the state of an earlier %s, which this one's would overwrite", m.path, live.Ref()).
			WithRemedy("Keep that file, and choose another.")
	case saved == nil && live.Terminating():
		return failure.Invalid.New("%s is being deleted, so its state cannot be saved", live.Ref()).
			WithRemedy("Take it out of the imports.")
	case restoring(live):
		return failure.Invalid.New("%s does not have its state yet", live.Ref()).WithRemedy("Finish reconcile --restore first.")
	}
	return nil
}

func (m *Migration) openState(s *snapshot.Snapshot) (err error) {
	identities := s.ClusterIdentities()
	switch m.State, err = ReadState(m.path); {
	case errors.Is(err, fs.ErrNotExist):
		m.State = &State{FormatVersion: stateFormat, Seed: s.SeedName, ClusterIdentity: identities[0]}
	case err != nil:
		return err
	case m.State.Seed != s.SeedName || !slices.Contains(identities, m.State.ClusterIdentity):
		return failure.Invalid.New("%s holds the state of seed %s in cluster %s", m.path, m.State.Seed, m.State.ClusterIdentity).
			WithRemedy("Choose another file.")
	}
	probe, err := createBeside(m.path)
	if err != nil {
		return failure.Invalid.New("the state file cannot be written: %w", err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// HandOver has each controller put its state into the Extension's status, and let go.
func (m *Migration) HandOver(ctx context.Context) error {
	for _, phase := range []imports.Phase{imports.First, imports.Last} {
		all, ctx := errgroup.WithContext(ctx)
		for i, addon := range m.leaving {
			if addon.Lifecycle.Migrate == phase {
				all.Go(func() error { return m.handOver(ctx, addon, m.Deletions[i].Live) })
			}
		}
		if err := all.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (m *Migration) handOver(ctx context.Context, addon *Addon, live *object.Object) error {
	clusters := m.applier.Clusters
	if !migrating(live) {
		request := operation(v1beta1constants.GardenerOperationMigrate, clusters.Seed.Now())
		if _, err := clusters.Set(ctx, live.Ref(), request, "metadata", "annotations"); err != nil {
			return err
		}
	}
	return goal{"migrated", judgeMigration}.await(ctx, clusters, live.Ref(), addon.Timeout)
}

// Save writes the state file. Only after that may the Extensions be deleted.
func (m *Migration) Save(ctx context.Context) error {
	saved := make([]savedExtension, len(m.leaving))
	reads, ctx := errgroup.WithContext(ctx)
	for i, addon := range m.leaving {
		reads.Go(func() (err error) {
			saved[i], err = save(ctx, m.applier.Clusters, addon.Manifest.Ref())
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	for _, extension := range saved {
		if earlier := m.State.find(extension.ref()); earlier != nil {
			*earlier = extension
		} else {
			m.State.Extensions = append(m.State.Extensions, extension)
		}
	}
	if err := m.State.write(m.path); err != nil {
		return fmt.Errorf("writing the state file, with every Extension still in the cluster: %w", err)
	}
	return nil
}

// Delete removes the Extensions, whose controllers have let go of them.
func (m *Migration) Delete(ctx context.Context) error {
	return Remove(ctx, m.applier, m.Deletions, m.leaving)
}

func save(ctx context.Context, clusters cluster.Pair, ref object.Ref) (savedExtension, error) {
	extension, err := cluster.Read[extensionsv1alpha1.Extension](ctx, clusters, ref)
	if err != nil {
		return savedExtension{}, err
	}
	if extension == nil {
		return savedExtension{}, fmt.Errorf("someone deleted %s before its state was saved", ref)
	}
	saved := savedExtension{
		Namespace: ref.Namespace, Name: ref.Name, Type: extension.Spec.Type, UID: extension.UID,
		State: extension.Status.State, Resources: extension.Status.Resources,
	}
	for _, resource := range extension.Status.Resources {
		kind := schema.FromAPIVersionAndKind(resource.ResourceRef.APIVersion, resource.ResourceRef.Kind).GroupKind()
		named := object.Seed.Ref(kind, ref.Namespace, resource.ResourceRef.Name)
		live, err := clusters.Get(ctx, named)
		if err != nil {
			return saved, err
		}
		if live == nil {
			return saved, failure.Unhealthy.New("%s names %s as part of its state, and that does not exist", ref, named)
		}
		// The rest of the metadata means nothing in another cluster.
		portable := object.New(named, live.GroupVersionKind().Version, &struct{}{})
		portable.SetLabels(live.GetLabels())
		portable.SetAnnotations(live.GetAnnotations())
		live.Object["metadata"] = portable.Object["metadata"]
		delete(live.Object, "status")
		saved.Objects = append(saved.Objects, live.Unstructured)
	}
	return saved, nil
}
