// Package gardenlet turns a Kubernetes cluster into a Gardener seed, keeps it one, and retires it.
//
// Every operation runs to completion, and can be run again whatever became of the run before.
package gardenlet

import (
	"context"
	"io"
	"time"

	"github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/once"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/operation"
)

// Options is a job's input.
type Options struct {
	// Imports describes the seed. Status, Rebootstrap and Check work without. New fills in its defaults.
	Imports *imports.Imports
	// ComponentDescriptor names the gardenlet's image. Without one, the imports have to.
	ComponentDescriptor io.Reader
	// ResolvedTarget is the file that Landscaper's container deployer provides in TARGET_PATH.
	ResolvedTarget io.Reader

	// Garden and Seed override the imports' way to each cluster.
	Garden, Seed *rest.Config
	// SkipChecks waives checks, also those that the imports cannot.
	SkipChecks []string
	// Timeout overrides the imports'.
	Timeout time.Duration
	// IntegrationTest is for two plain API servers: no Gardener API is used, and nothing is awaited.
	IntegrationTest bool
	// Log receives messages and warnings. It may be nil.
	Log logrus.FieldLogger
	// Progress receives an Event, one at a time, whenever a step starts, waits or ends. Without it, they go to the Log.
	Progress func(Event)

	// RollbackOnFailure is the imports' field of that name, for imports that do not set it.
	RollbackOnFailure bool
	// Strict makes any warning that comes before the first write a refusal.
	Strict bool
	// Warnings are those that loading the imports gave. The job logs them, and counts them among its own.
	Warnings []string
	// Shared lets several jobs read once what they have in common: the garden's version, a chart, and the component
	// descriptor, which must be the same for all of them. It may be nil.
	Shared *Shared

	// TakeOver lets Reconcile delete a Gardenlet resource that deploys this gardenlet, and adopt the gardenlet.
	TakeOver bool
	// ClusterLost makes Delete retire the Seed with the garden alone, and remove the gardenlet's finalizers for that.
	ClusterLost bool
}

// Shared is what jobs have in common. Its zero value is ready for use.
type Shared = once.Cache

// ErrRolledBack is in the error of a reconcile whose change has been undone.
var ErrRolledBack = operation.ErrRolledBack

// Event is news of one step: its Seed, Step and State; for a step that waits, what is Awaited and one thing that is
// Missing; and for one that has ended, how long it Took. It holds no credentials.
type Event = progress.Event

// The states of a step.
const (
	StepStarted = progress.Started
	StepWaiting = progress.Waiting
	StepDone    = progress.Done
	StepFailed  = progress.Failed
)

// Job operates on one seed.
type Job struct{ job *operation.Job }

// New checks all input that can be checked without a cluster, and reports every fault at once.
func New(options Options) (*Job, error) {
	job, err := operation.New(operation.Options(options))
	if err != nil {
		return nil, err
	}
	return &Job{job}, nil
}

// Warnings are those about the input, and those of the latest operation. They hold no credentials.
func (j *Job) Warnings() []string { return j.job.Warnings() }

// Wrote reports whether the latest operation has changed anything, or has tried to.
func (j *Job) Wrote() bool { return j.job.Wrote() }

// Reconcile installs, upgrades or repairs the seed, and returns when a pod of this rollout has reported it healthy.
// If the imports say uninstall, it is Delete.
func (j *Job) Reconcile(ctx context.Context) (*imports.Exports, error) {
	return j.job.Reconcile(ctx, nil)
}

// Restore is Reconcile, and also restores the Extensions whose state Migrate has written to the file.
func (j *Job) Restore(ctx context.Context, stateFile string) (*imports.Exports, error) {
	return j.job.Reconcile(ctx, &stateFile)
}

// Delete removes the Seed, the gardenlet, and all else that the job has made for them.
func (j *Job) Delete(ctx context.Context) (*imports.Exports, error) { return j.job.Delete(ctx) }

// Rebootstrap gives the running gardenlet a new certificate, whoever deployed it, and returns when the Seed is healthy.
// It changes nothing else. The gardenlet keeps its address for the garden, unless another is given.
func (j *Job) Rebootstrap(ctx context.Context, gardenAddress string) (*Status, error) {
	found, err := j.job.Rebootstrap(ctx, gardenAddress)
	return j.describeStatus(found), err
}

// Restart replaces the gardenlet's pods, whoever deployed them, and returns when the Seed is healthy.
func (j *Job) Restart(ctx context.Context) (*Status, error) {
	found, err := j.job.Restart(ctx)
	return j.describeStatus(found), err
}

// Migrate has the imports' Extensions hand over their state, writes that to a file for Restore, and then deletes them.
// It returns the namespace and name of each Extension in the file.
func (j *Job) Migrate(ctx context.Context, stateFile string) ([]string, error) {
	return j.job.Migrate(ctx, stateFile)
}

// Render gives the manifests that the input alone determines, Secrets included. It uses no cluster, so it lacks what a
// run adds from them: bootstrap credentials, and what a Shoot supplies.
func (j *Job) Render(ctx context.Context) (manifests []*unstructured.Unstructured, err error) {
	objects, err := j.job.Render(ctx, false)
	for _, manifest := range objects {
		manifests = append(manifests, manifest.Unstructured)
	}
	return manifests, err
}

// Validate is what is left to check without a cluster after New: that all renders.
// Input that names no image is valid, with a warning, since a descriptor may come later.
func (j *Job) Validate(ctx context.Context) error {
	_, err := j.job.Render(ctx, true)
	return err
}

// ExitCode classifies an error of this package as the command line does: 1 unexpected, 2 invalid input, 3 refused by a
// check, 4 a cluster is unreachable, 5 not healthy or not gone in time. After 2 and 3 nothing was written. No error is 0.
func ExitCode(err error) int {
	if err == nil {
		return 0
	}
	return int(failure.Of(err).Kind)
}

// Remedy says what to do about an error of this package, if that is known.
func Remedy(err error) string { return failure.Of(err).Remedy }
