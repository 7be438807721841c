package addon

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Delivery is the work on one add-on that has changed or is not ready.
type Delivery struct {
	*Addon

	// Change is nil if the add-on's own object stays as it is.
	Change         *apply.Change
	ContentChanges []*apply.Change
	// restore is the state to bring to life, if any.
	restore *savedExtension
}

// Deliveries are carried out in parallel.
type Deliveries []*Delivery

// Changes are all writes of these deliveries.
func (deliveries Deliveries) Changes() []*apply.Change {
	var changes []*apply.Change
	for _, d := range deliveries {
		changes = append(changes, d.ContentChanges...)
		if d.Change != nil {
			changes = append(changes, d.Change)
		}
	}
	return changes
}

// Prepare sorts the add-ons that need work into those before the gardenlet and those after. The state may be nil.
func Prepare(
	ctx context.Context, applier apply.Applier, s *snapshot.Snapshot, addons []*Addon, state *State,
) (before, after Deliveries, err error) {
	if err := state.fits(addons); err != nil {
		return nil, nil, err
	}
	for _, addon := range addons {
		keepRequestTime(addon.Manifest, s.Live(addon.Manifest.Ref()))
	}
	changes, err := applier.Compare(ctx, Manifests(addons...), s.Live)
	if err != nil {
		return nil, nil, err
	}
	changeOf := map[object.Ref]*apply.Change{}
	for _, change := range changes {
		changeOf[change.Ref] = change
	}

	for _, addon := range addons {
		live := s.Live(addon.Manifest.Ref())
		d := &Delivery{Addon: addon, Change: changeOf[addon.Manifest.Ref()], restore: state.find(addon.Manifest.Ref())}
		for _, secret := range addon.Content {
			if change := changeOf[secret.Ref()]; change != nil {
				d.ContentChanges = append(d.ContentChanges, change)
			}
		}
		if amend := kinds[addon.Manifest.Ref().GroupKind()].amend; amend != nil && live != nil {
			if err := amend(d, live); err != nil {
				return nil, nil, err
			}
		}
		switch {
		case d.Change == nil && d.ContentChanges == nil && (applier.Bare || Missing(live) == ""):
		case addon.Lifecycle.Reconcile == imports.BeforeGardenlet:
			before = append(before, d)
		default:
			after = append(after, d)
		}
	}

	if len(before) > 0 && !servesKind(ctx, applier.Clusters, before[0].Manifest.Ref()) {
		progress.From(ctx).Warn("The gardenlet installs the Extension kind, " +
			"so on this new cluster BeforeGardenlet extensions come after it")
		return nil, slices.Concat(before, after), nil
	}
	return before, after, nil
}

func servesKind(ctx context.Context, clusters cluster.Pair, ref object.Ref) bool {
	_, err := clusters.Names(ctx, ref.Side.Ref(ref.GroupKind(), ref.Namespace, ""), client.Limit(1))
	return !cluster.IsAbsent(err)
}

// rewrite has the add-on applied even if its manifest has not changed.
func (d *Delivery) rewrite(live *object.Object) {
	if d.Change == nil {
		d.Change = &apply.Change{Action: apply.Update, Ref: live.Ref(), Live: live, Desired: d.Manifest, Result: live}
	}
}

// Deliver applies the add-ons, and waits until each is ready.
func (deliveries Deliveries) Deliver(ctx context.Context, applier apply.Applier) error {
	all, ctx := errgroup.WithContext(ctx)
	for _, d := range deliveries {
		all.Go(func() error { return d.deliver(ctx, applier) })
	}
	return all.Wait()
}

func (d *Delivery) deliver(ctx context.Context, applier apply.Applier) error {
	if err := applier.Write(ctx, d.ContentChanges...); err != nil {
		return err
	}
	if err := d.write(ctx, applier); err != nil || applier.Bare {
		return err
	}
	return goal{"ready", judge}.await(ctx, applier.Clusters, d.Manifest.Ref(), d.Timeout)
}

func (d *Delivery) write(ctx context.Context, applier apply.Applier) error {
	if d.restore != nil {
		return d.restore.bringToLife(ctx, applier, d.Change)
	}
	if request := kinds[d.Manifest.Ref().GroupKind()].request; request != nil && d.Change != nil {
		select {
		case <-time.After(untilDistinct(d.Change.Live, applier.Clusters.Seed.Now())):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		request(d.Change.Desired, applier.Clusters.Seed.Now())
	}
	return applier.Write(ctx, d.Change)
}
