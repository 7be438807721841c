package gardenlet

import (
	"context"
	"slices"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/preflight"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/rights"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Migrate has the imports' Extensions hand over their state, writes that to a file for Restore, and then deletes them.
// It returns the namespace and name of each Extension in the file.
func (j *Job) Migrate(ctx context.Context, stateFile string) ([]string, error) {
	r := &run{Job: j, purpose: snapshot.Tend}
	return operate(ctx, r, func(ctx context.Context) ([]string, error) { return r.migrate(ctx, stateFile) })
}

// migration is the plan of a migrate.
type migration struct {
	*addon.Migration

	snapshot *snapshot.Snapshot
}

func (m migration) Empty() bool                  { return len(m.Deletions) == 0 }
func (m migration) Observed() *snapshot.Snapshot { return m.snapshot }

func (r *run) migrate(ctx context.Context, stateFile string) ([]string, error) {
	if err := r.needImports(); err != nil {
		return nil, err
	}
	if len(r.imports().Extensions) == 0 {
		return nil, failure.Invalid.New("extensions: there is none to migrate")
	}
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	ctx, m, err := prepare(ctx, r, func(ctx context.Context) (migration, error) { return r.planMigration(ctx, stateFile) })
	if err != nil {
		return nil, err
	}
	err = r.steps(ctx,
		change("Having the extensions hand over their state", !m.Empty(), m.HandOver),
		look("Writing the state file", !m.Empty(), m.Save),
		change("Deleting the extensions", !m.Empty(), m.Delete),
	)
	if err != nil {
		return nil, err
	}
	return m.State.Names(), nil
}

func (r *run) planMigration(ctx context.Context, stateFile string) (m migration, err error) {
	extensions := slices.DeleteFunc(object.Refs(addon.Manifests(addon.Declared(r.imports())...)), func(ref object.Ref) bool {
		return ref.GroupKind() != object.ExtensionKind
	})
	if m.snapshot, err = r.observeRunning(ctx, extensions...); err != nil {
		return m, err
	}
	m.Migration, err = addon.PrepareMigration(r.applier, m.snapshot, stateFile)
	// A wrong cluster explains a missing Extension, so the checks speak first.
	if refusal := r.check(ctx, m.snapshot, preflight.Planned{}, !m.Empty(), rights.ToWrite(m.Deletions...)); refusal != nil {
		return m, refusal
	}
	return m, err
}
