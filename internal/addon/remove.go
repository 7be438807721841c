package addon

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
)

// deletionOrder has ManagedResources, which have no phase, between the two phases of Extensions.
var deletionOrder = []imports.Phase{imports.First, "", imports.Last}

// removal is the deletion of one add-on.
type removal struct {
	apply.Applier

	live *object.Object
	// manifest is nil if the add-on has left the imports.
	manifest *object.Object
	// all are this run's deletions of add-ons.
	all []*apply.Change
}

// Remove deletes add-ons phase by phase, and waits until they are gone.
func Remove(ctx context.Context, applier apply.Applier, deletions []*apply.Change, declared []*Addon) error {
	for _, phase := range deletionOrder {
		removals, ctx := errgroup.WithContext(ctx)
		for _, deletion := range deletions {
			r := removal{Applier: applier, live: deletion.Live, all: deletions}
			if i := slices.IndexFunc(declared, func(a *Addon) bool { return a.Manifest.Ref() == deletion.Ref }); i >= 0 {
				r.manifest = declared[i].Manifest
			}
			if phaseOf(r.settings()) == phase {
				removals.Go(func() error { return r.remove(ctx) })
			}
		}
		if err := removals.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// settings lets what the imports still declare of an add-on outrank what it remembers.
func (r removal) settings() *object.Object { return cmp.Or(r.manifest, r.live) }

func (r removal) remove(ctx context.Context) error {
	ref := r.live.Ref()
	if err := kinds[ref.GroupKind()].release(ctx, r); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := retry.RetryOnConflict(cluster.Conflicts, func() error {
		return r.Clusters.Seed.Delete(ctx, r.live.DeepCopy(), client.Preconditions{UID: new(r.live.GetUID())})
	}); err != nil {
		return client.IgnoreNotFound(cluster.Failed("deleting", ref, err))
	}
	if err := gone(r.live).await(ctx, r.Clusters, ref, timeoutOf(r.settings())); err != nil {
		return err
	}
	progress.From(ctx).Infof("deleted %s", ref)
	return nil
}

// gone is met when this add-on, and not a later one of its name, no longer exists.
func gone(deleted *object.Object) goal {
	return goal{"gone", func(live *object.Object) verdict {
		if live == nil || live.GetUID() != deleted.GetUID() {
			return verdict{}
		}
		if reported := errorInAnswer(live); reported != "" {
			return verdict{missing: reported, failing: true}
		}
		leaving, err := object.As[watch.Leaving](live)
		if err != nil {
			return verdict{missing: err.Error(), hopeless: true}
		}
		return verdict{missing: strings.Join(leaving.HeldBy(), "; ")}
	}}
}

func phaseOf(addon *object.Object) imports.Phase {
	if phase := imports.Phase(addon.Annotation(phaseAnnotation)); slices.Contains(deletionOrder, phase) {
		return phase
	}
	return ""
}

func timeoutOf(addon *object.Object) time.Duration {
	if timeout, err := time.ParseDuration(addon.Annotation(timeoutAnnotation)); err == nil && timeout > 0 {
		return timeout
	}
	return defaultTimeout
}
