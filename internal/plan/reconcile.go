package plan

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/bootstrap"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/inventory"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/preflight"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/registration"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/rights"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/render/chart"
)

// Reconcile is the plan of a reconcile, in the order of its stages. A stage with nothing to do is nil.
type Reconcile struct {
	Snapshot *snapshot.Snapshot
	Found    preflight.Planned

	Namespaces []*apply.Change
	// Record makes the inventory list both the old objects and the new.
	Record       *apply.Change
	AddonsBefore addon.Deliveries
	Credentials  *bootstrap.Plan
	Objects      []*apply.Change
	Deployment   *apply.Change
	Seed         *registration.Plan
	AddonsAfter  addon.Deliveries
	Stale        Deletions
	// Transient are the bootstrap credentials of this run, in case the gardenlet has not deleted them.
	Transient []*apply.Change
	// Settle makes the inventory list the new objects alone.
	Settle *apply.Change

	// Gardenlet is all of the chart's objects, changed or not.
	Gardenlet []*object.Object
}

// ForReconcile makes the plan. It writes nothing, but makes dry runs where the snapshot leaves doubt.
func ForReconcile(ctx context.Context, applier apply.Applier, s *snapshot.Snapshot, desired Desired) (p *Reconcile, err error) {
	p = &Reconcile{Snapshot: s, Credentials: &bootstrap.Plan{}}
	if len(desired.Chart) > 0 {
		if p.Credentials, err = bootstrap.ForReconcile(ctx, applier, s); err != nil {
			return nil, err
		}
	}
	backup := desired.planBackup(ctx, s)
	manifests := p.manifests(desired, backup)

	dryRuns, group := errgroup.WithContext(ctx)
	dryRuns.Go(func() (err error) {
		p.Objects, err = applier.Compare(group, manifests, s.Live)
		return err
	})
	dryRuns.Go(func() (err error) {
		p.Seed, err = registration.Prepare(group, applier.Clusters, s)
		return err
	})
	dryRuns.Go(func() (err error) {
		p.AddonsBefore, p.AddonsAfter, err = addon.Prepare(group, applier, s, desired.Addons, desired.Restore)
		return err
	})
	if err := dryRuns.Wait(); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(p.Objects, func(change *apply.Change) bool { return change.Ref == object.Deployment }); i >= 0 {
		p.Deployment = p.Objects[i]
		p.Objects = slices.Delete(p.Objects, i, i+1)
	}

	if backup.kept != nil {
		manifests = append(manifests, backup.kept)
	}
	err = p.planInventory(ctx, applier, desired, slices.Concat(manifests, addon.Manifests(desired.Addons...)))
	p.report(ctx, desired, backup)
	return p, err
}

func (p *Reconcile) manifests(desired Desired, backup backup) []*object.Object {
	s := p.Snapshot
	p.Gardenlet = slices.DeleteFunc(desired.gardenlet(s.RunsGarden, backup.hash), func(o *object.Object) bool { return shared(s, o.Ref()) })
	for _, manifest := range p.Gardenlet {
		if manifest.Ref() == object.Deployment {
			manifest.AnnotatePods(p.Credentials.PodAnnotations)
		}
	}
	if backup.manifest == nil {
		return slices.Clone(p.Gardenlet)
	}
	return append(slices.Clone(p.Gardenlet), backup.manifest)
}

// planInventory works out the inventory for before the first write and after the last, and what lies between the two.
func (p *Reconcile) planInventory(ctx context.Context, applier apply.Applier, desired Desired, manifests []*object.Object) (err error) {
	s := p.Snapshot
	final := inventory.Inventory{Seed: s.SeedName, Garden: cmp.Or(s.GardenIdentity(), s.Inventory.Garden), Claims: p.Seed.Claims}.
		With(inventory.Labelled(object.Refs(manifests)...)...)
	for _, ref := range desired.namespaces() {
		live := s.Live(ref)
		if live == nil || live.Terminating() {
			p.Namespaces = append(p.Namespaces, write(namespaceManifest(ref, s.SeedName), live))
		}
		if live == nil || live.Terminating() || live.OwnedBy(s.SeedName) {
			final = final.With(inventory.Labelled(ref)...)
		}
	}
	if len(desired.Chart) > 0 {
		final = final.With(inventory.Unlabelled(snapshot.MadeByGardenlet(s.Config.Configuration)...)...)
	}

	// Until they carry our label, only the inventory can tell a later run that adopted objects are ours.
	adopted := slices.DeleteFunc(slices.Concat(object.Refs(p.Gardenlet), s.Inherited(), snapshot.MadeByGardenlet(s.Running)),
		func(ref object.Ref) bool { return s.Live(ref) == nil || s.Live(ref).OwnedBy(s.SeedName) })
	union := final
	union.Objects, union.Claims = nil, p.Seed.Claims.Union(p.Seed.Earlier)
	union = union.With(slices.Concat(inventory.Unlabelled(adopted...), final.Objects, s.Inventory.Objects)...)

	for _, change := range p.Credentials.Changes {
		p.Transient = append(p.Transient, &apply.Change{Action: apply.Delete, Ref: change.Ref})
		union = union.With(inventory.Entry{Ref: change.Ref})
	}
	var stale []object.Ref
	for _, entry := range union.With(inventory.Labelled(s.Objects...)...).Objects {
		rewritten := slices.ContainsFunc(p.Transient, func(change *apply.Change) bool { return change.Ref == entry.Ref })
		if !final.Has(entry.Ref) && !rewritten {
			stale = append(stale, entry.Ref)
		}
	}
	if p.Stale, err = planDeletions(ctx, applier, s, union, stale); err != nil || len(desired.Chart) == 0 {
		return err
	}

	// What a finalizer holds stays listed, so that each run names it.
	for _, change := range p.Stale.Credentials {
		if len(change.Live.GetFinalizers()) > 0 {
			final = final.With(inventory.Labelled(change.Ref)...)
		}
	}
	final = final.With(inventory.Labelled(p.Stale.Held...)...)
	live := s.Live(object.Inventory)
	if !union.StoredAs(live) {
		p.Record = write(union.Manifest(), live)
	}
	if !final.StoredAs(union.Manifest()) {
		p.Settle = write(final.Manifest(), union.Manifest())
	}
	return nil
}

func write(manifest, live *object.Object) *apply.Change {
	change := &apply.Change{Action: apply.Update, Ref: manifest.Ref(), Live: live, Desired: manifest, Result: manifest}
	switch {
	case live == nil:
		change.Action = apply.Create
	case live.Terminating():
		change.Action = apply.Replace
	}
	return change
}

// report passes on what the checks and the user need to know of the plan.
func (p *Reconcile) report(ctx context.Context, desired Desired, backup backup) {
	s := p.Snapshot
	if p.Seed.DryRun != nil {
		p.Found.Objections = append(p.Found.Objections, fmt.Errorf("the garden refuses Seed %s: %w", s.SeedName, p.Seed.DryRun))
	}
	for _, change := range p.Changes() {
		if change.Refusal != nil {
			p.Found.Objections = append(p.Found.Objections, change.Refusal)
		}
		if addon.Is(change.Ref) && change.Live != nil && !change.Live.OwnedBy(s.SeedName) {
			p.Found.Foreign = append(p.Found.Foreign, change.Ref)
		}
	}
	if seed := s.Live(object.SeedNamed(s.SeedName)); s.Config.Imports.RegisterOnly && seed != nil && !registration.Registered(seed) {
		p.Found.Foreign = append(p.Found.Foreign, seed.Ref())
	}
	if backup.seized {
		p.Found.ForeignBackup = desired.backupRef()
	}
	if backup.manifest != nil && s.Live(backup.manifest.Ref()) == nil {
		p.Found.NewBackup = desired.backupRef()
	}

	if p.Restarts() {
		p.Found.Distrust = p.Credentials.Distrust(ctx)
	}
	if record := helmRecord(s.Live(object.Deployment)); record != "" {
		progress.From(ctx).Warn(record)
	}
	if cordon := strings.Join(p.Seed.Cordon, " and "); cordon != "" && p.Restarts() {
		progress.From(ctx).Warnf("The Seed is cordoned by hand with %s. "+
			"This restart of the gardenlet lifts that, unless it is in the imports", cordon)
	} else if cordon != "" {
		progress.From(ctx).Warnf("The Seed is cordoned by hand with %s. That is kept, but the gardenlet's next restart lifts it", cordon)
	}
}

// Restarts reports whether new pods will start.
func (p *Reconcile) Restarts() bool {
	d := p.Deployment
	return d != nil &&
		(d.Action != apply.Update || !reflect.DeepEqual(d.Live.Field("spec", "template"), d.Result.Field("spec", "template")))
}

// WritesSeed reports whether the job writes the Seed itself. A gardenlet that starts does so anyway, and one that finds
// its Seed gone restarts.
func (p *Reconcile) WritesSeed() bool {
	return p.Seed.Differs() && (p.Snapshot.Config.Imports.RegisterOnly || !p.Seed.Create && !p.Restarts())
}

// Retries reports whether the gardenlet is asked to reconcile now. After an error it pauses for up to a quarter of an hour.
func (p *Reconcile) Retries() bool {
	s := p.Snapshot
	return len(p.Gardenlet) > 0 && health.LastError(s.Seed) != "" && s.Seed.DeletionTimestamp == nil && !p.Restarts()
}

// HandsOver reports whether the gardenlet will deploy itself from a Gardenlet resource.
func (p *Reconcile) HandsOver() bool {
	return slices.ContainsFunc(p.Gardenlet, func(o *object.Object) bool { return o.GetName() == chart.SelfUpgradeName })
}

// UnclaimsSeed reports whether labels or annotations are left to remove from the Seed after the rollout.
func (p *Reconcile) UnclaimsSeed() bool {
	return p.Seed.Unclaims() && p.Seed.Differs() && !p.Seed.Create && !p.WritesSeed()
}

// Changes are all changes to single objects, in order, but for the job's own bookkeeping.
func (p *Reconcile) Changes() []*apply.Change {
	changes := slices.Concat(p.Namespaces, p.AddonsBefore.Changes(), p.Credentials.Changes, p.Objects,
		[]*apply.Change{p.Deployment}, p.AddonsAfter.Changes(), p.Stale.Changes())
	return slices.DeleteFunc(changes, func(change *apply.Change) bool { return change == nil })
}

// Observed is the snapshot that the plan rests on.
func (p *Reconcile) Observed() *snapshot.Snapshot { return p.Snapshot }

// Empty reports whether the run has nothing to write.
func (p *Reconcile) Empty() bool {
	return len(p.Changes()) == 0 && p.Record == nil && p.Settle == nil &&
		!p.Credentials.Replace && !p.Credentials.Moving && !p.WritesSeed() && !p.UnclaimsSeed() && !p.Retries()
}

// Rights are those that carrying out the plan needs, beside the lock's.
func (p *Reconcile) Rights() []rights.Right {
	s, seed := p.Snapshot, object.SeedNamed(p.Snapshot.SeedName)
	needed := slices.Concat(rights.ToWrite(p.Changes()...), rights.ToWrite(p.Transient...), rights.ToWrite(p.Record, p.Settle),
		p.Credentials.Rights())
	switch {
	case p.WritesSeed() && p.Seed.Create:
		needed = append(needed, rights.On(seed, "create")...)
	case p.WritesSeed():
		needed = append(needed, rights.On(seed, "update")...)
	case p.UnclaimsSeed():
		needed = append(needed, rights.On(seed, "patch")...)
	}
	if p.Retries() {
		needed = append(needed, rights.On(seed, "patch")...)
	}
	if len(p.Gardenlet) > 0 && !s.PlainGarden {
		needed = append(needed, rights.ToAwaitGardenlet(s.SeedName)...)
	}
	for _, delivery := range slices.Concat(p.AddonsBefore, p.AddonsAfter) {
		needed = slices.Concat(needed, rights.ToWatch(delivery.Manifest.Ref()), delivery.RestoreRights())
	}
	return needed
}
