// Package plan decides what an operation does, and in which order. It is pure: the same input and snapshot give the same plan.
package plan

import (
	"fmt"
	"slices"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// planner is one plan in the making.
type planner struct {
	desired  *model.Desired
	snapshot *model.Snapshot
	seedName string
	scope    model.Scope
	plan     *model.Plan
}

func newPlanner(desired *model.Desired, s *model.Snapshot) *planner {
	return &planner{desired: desired, snapshot: s, seedName: s.Setting.SeedName, scope: s.Setting.Scope, plan: &model.Plan{}}
}

// step adds a step, unless it has nothing to do.
func (p *planner) step(name string, batches ...model.Batch) { p.stepOrElse(nil, name, batches...) }

func (p *planner) stepOrElse(recovery *model.Recovery, name string, batches ...model.Batch) {
	var all []model.Batch
	for _, batch := range batches {
		all = append(all, p.makeRoom(batch), batch)
	}
	if step := newStep(name, all...); len(step.Batches) > 0 {
		step.OnFailure = recovery
		p.plan.Steps = append(p.plan.Steps, step)
	}
}

func newStep(name string, batches ...model.Batch) model.Step {
	return model.Step{Name: name, Batches: slices.DeleteFunc(batches, func(batch model.Batch) bool { return len(batch) == 0 })}
}

// makeRoom deletes the objects that a batch replaces.
func (p *planner) makeRoom(batch model.Batch) (deletions model.Batch) {
	for _, action := range batch {
		if action.Verb == model.Replace {
			deletion := p.remove(action.Live)
			deletion.Verb, deletion.Timeout, deletion.Bookkeeping = model.Delete, 0, true
			if deletion.Until == model.Released || addon.Is(action.Ref) {
				deletion.Until = model.Gone
			}
			deletions = append(deletions, deletion)
		}
	}
	return deletions
}

func (p *planner) warn(format string, args ...any) {
	p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf(format, args...))
}

// when is the actions, or none.
func when(needed bool, actions ...model.Action) model.Batch {
	if !needed {
		return nil
	}
	return actions
}

// await waits for the gardenlet, where one runs.
func (p *planner) await(goal model.Goal) model.Batch {
	return when(p.scope == model.Full, model.Action{Verb: model.Wait, Ref: known.Deployment, Until: goal})
}

// write applies a manifest, whether or not it differs.
func (p *planner) write(manifest *object.Object) model.Action {
	action := model.Action{Verb: model.Update, Ref: manifest.Ref(), Live: p.snapshot.Live(manifest.Ref()), Manifest: manifest}
	switch {
	case action.Live == nil:
		action.Verb = model.Create
	case action.Live.Terminating() && manifest.Side == object.Seed:
		action.Verb = model.Replace
	}
	return action
}

// change applies those of the manifests that differ.
func (p *planner) change(differences model.Differences, manifests ...*object.Object) (batch model.Batch) {
	for _, manifest := range manifests {
		difference := differences[manifest.Ref()]
		if difference == nil {
			continue
		}
		action := p.write(manifest)
		if action.Result = difference.Result; difference.Replace {
			action.Verb = model.Replace
		}
		if difference.Objection != nil {
			p.plan.Objections = append(p.plan.Objections, difference.Objection)
		}
		batch = append(batch, action)
	}
	return batch
}

// set changes the one field at path. Maps merge, and nil removes.
func (p *planner) set(ref object.Ref, value any, path ...string) model.Action {
	return model.Action{Verb: model.Patch, Ref: ref, Live: p.snapshot.Live(ref), Manifest: object.Fragment(ref.Side, value, path...)}
}

// unshown marks an action as bookkeeping.
func unshown(action model.Action) model.Action {
	action.Bookkeeping = true
	return action
}
