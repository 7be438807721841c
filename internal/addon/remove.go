package addon

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/object"
)

// deletionOrder has ManagedResources, which have no phase, between the two phases of Extensions.
var deletionOrder = []imports.Phase{imports.First, "", imports.Last}

// Remove deletes add-ons phase by phase, and waits until they are gone. What the imports still declare of an add-on
// outranks what it remembers.
func Remove(ctx context.Context, applier apply.Applier, deletions []*apply.Change, declared []*Addon) error {
	for _, phase := range deletionOrder {
		all, ctx := errgroup.WithContext(ctx)
		for _, deletion := range deletions {
			var manifest *object.Object
			settings := deletion.Live
			if i := slices.IndexFunc(declared, func(a *Addon) bool { return a.Manifest.Ref() == deletion.Ref }); i >= 0 {
				manifest, settings = declared[i].Manifest, declared[i].Manifest
			}
			if phaseOf(settings) == phase {
				all.Go(func() error { return remove(ctx, applier, deletion, manifest, timeoutOf(settings)) })
			}
		}
		if err := all.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func remove(ctx context.Context, applier apply.Applier, deletion *apply.Change, manifest *object.Object, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := kinds[deletion.Ref.GroupKind()].release(ctx, applier.Clusters, deletion.Live, manifest); client.IgnoreNotFound(err) != nil {
		return err
	}
	return applier.Write(ctx, deletion)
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
