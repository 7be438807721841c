package model

import (
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"
	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"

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
	// ClaimsResource is true if the plan keeps the Gardenlet resource as ours, or deletes it.
	ClaimsResource bool

	// RollsBack is true if a failed rollout would be undone. If that was asked for and cannot be done, NoRollback says why.
	RollsBack  bool
	NoRollback string
	// Deployment is the gardenlet's as the input wants it, if it wants one.
	Deployment *object.Object

	// Foreign are objects that the plan would change although they are not ours.
	Foreign []object.Ref
	// ForeignBackup is true if the plan would overwrite a backup Secret that is not ours.
	ForeignBackup bool
	// Objections are the clusters' answers to the dry runs that failed.
	Objections []error
}

// Start is the gardenlet that a plan starts.
type Start struct {
	Configuration *gardenletconfigv1alpha1.GardenletConfiguration
	// Version is nil if it is unknown.
	Version *semver.Version
	// GardenAddress is the one in its kubeconfig. It is empty for a gardenlet that stores none.
	GardenAddress string
	// Seed is what it will send to the garden. It is nil without a garden, and for a Seed that is being deleted.
	Seed *object.Object
	// Cordon describes what someone has set on the live Seed to keep Shoots away, which that lifts.
	Cordon []string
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
	// Timeout is for those steps, since the operation's own may be over. By default it is as long as that.
	Timeout time.Duration
	// Outcome introduces the step's error, and Remedy, if any, replaces its remedy.
	Outcome, Remedy string
	// Name is what an error calls the recovery, should it fail too.
	Name string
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

// Creates names the objects that the plan adds to a namespace.
func (p *Plan) Creates(namespace object.Ref) (refs []object.Ref) {
	for _, action := range p.Actions() {
		if action.Verb == Create && action.Ref.Side == namespace.Side && action.Ref.Namespace == namespace.Name {
			refs = append(refs, action.Ref)
		}
	}
	return refs
}
