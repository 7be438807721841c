package model

import (
	"slices"
	"time"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// Plan is all that an operation will do. Whether it is empty, which rights it needs, how it is shown and how it is carried
// out are four loops over its steps.
type Plan struct {
	Steps []Step
	// Failure is how the operation ends when its steps are done, if it cannot succeed.
	Failure error
	// Warnings are for the user, whether or not the plan is carried out.
	Warnings []string

	// Start is nil unless gardenlet pods will start.
	Start *Start
	// CredentialsReason says why the gardenlet gets new credentials, if it does.
	CredentialsReason string
	// RetriedError is the error after which the gardenlet is asked to try again, if it is.
	RetriedError string
	// HandsOver is true if the gardenlet will deploy itself anew from a Gardenlet resource.
	HandsOver bool

	// Foreign are objects that the plan would change although they are not ours.
	Foreign []object.Ref
	// ForeignBackup is true if the plan would overwrite a backup Secret that is not ours.
	ForeignBackup bool
	// Objections are the clusters' answers to the dry runs that failed.
	Objections []error
}

// Start is what starting gardenlet pods will find.
type Start struct {
	// GardenAddress is the one in their kubeconfig. It is empty for pods that store none.
	GardenAddress string
}

// Step is one line of progress.
type Step struct {
	Name string
	// Batches are carried out in turn.
	Batches []Batch
	// OnFailure, if any, is for when a wait of this step ends in ill health.
	OnFailure *Recovery
}

// Batch is actions that do not depend on each other. All are written before any is awaited.
type Batch []Action

// Recovery is what follows a step that has failed. The operation fails all the same.
type Recovery struct {
	Steps []Step
	// Timeout is for those steps, since the operation's own may be over.
	Timeout time.Duration
	// Outcome introduces the step's error, and Remedy replaces its remedy.
	Outcome, Remedy string
}

// Actions are the step's, in order.
func (s Step) Actions() []Action { return slices.Concat(s.Batches...) }

// Writes reports whether the step changes a cluster.
func (s Step) Writes() bool { return slices.ContainsFunc(s.Actions(), Action.Writes) }

// Empty reports whether the plan has nothing to write.
func (p *Plan) Empty() bool { return !slices.ContainsFunc(p.Steps, Step.Writes) }

// Actions are the plan's, in order, without those of a recovery.
func (p *Plan) Actions() []Action {
	var actions []Action
	for _, step := range p.Steps {
		actions = append(actions, step.Actions()...)
	}
	return actions
}
