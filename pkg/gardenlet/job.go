// Package gardenlet turns a Kubernetes cluster into a Gardener seed, keeps it one, and retires it.
//
// Every operation runs to completion, and can be run again whatever became of the run before.
package gardenlet

import (
	"errors"
	"io"
	"slices"
	"time"

	lsv1alpha1 "github.com/gardener/landscaper/apis/core/v1alpha1"
	"github.com/sirupsen/logrus"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/kubeconfig"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/preflight"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/input"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/input/descriptor"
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
	// Log receives the progress. It may be nil.
	Log logrus.FieldLogger
}

// Job operates on one seed.
type Job struct {
	options  Options
	log      *progress.Reporter
	resolved *kubeconfig.Resolved
	waived   []string
	timeout  time.Duration
	// config is nil without imports. For a Shoot it is provisional, and each run completes it anew.
	config *model.Config
	// noImage is an error for the operations that need an image.
	noImage error
}

// New checks all input that can be checked without a cluster, and reports every fault at once.
func New(options Options) (*Job, error) {
	j := &Job{options: options, log: progress.NewReporter(options.Log)}
	in := options.Imports
	if in == nil {
		in = &imports.Imports{}
	}
	in.Default()
	j.waived, j.timeout = slices.Concat(in.SkipChecks, options.SkipChecks), in.Timeout.Duration

	errs := []error{preflight.ValidateWaivers(in.SkipChecks, options.SkipChecks)}
	switch {
	case options.Timeout > 0:
		j.timeout = options.Timeout
	case options.Timeout < 0:
		errs = append(errs, failure.Invalid.New("the timeout %s is negative", options.Timeout))
	}
	if options.ResolvedTarget != nil {
		var err error
		j.resolved, err = kubeconfig.ReadResolved(options.ResolvedTarget)
		errs = append(errs, err)
	}
	if options.Imports != nil {
		j.log.Hide(input.Credentials(in)...)
		errs = append(errs, j.complete(in), j.judgeTarget(object.Garden, in.GardenCluster), j.judgeTarget(object.Seed, in.SeedCluster))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, j.redacted(err)
	}
	return j, nil
}

func (j *Job) complete(in *imports.Imports) error {
	if err := in.Validate(); err != nil {
		return err
	}
	if j.options.IntegrationTest && (in.Shoot != nil || in.RegisterOnly) {
		return failure.Invalid.New("--integration-test uses no Gardener API, which shoot and registerOnly need")
	}
	image, imageErr := j.resolveImage(in)
	if errors.Is(imageErr, input.ErrNoImage) {
		j.noImage, imageErr = imageErr, nil
	}
	completed, warnings, err := input.Complete(in, image, nil)
	if j.config = completed; in.Shoot == nil {
		j.log.Warn(warnings...)
	}
	return errors.Join(imageErr, err)
}

// judgeTarget finds a faulty kubeconfig. A Target that only the container deployer resolves passes elsewhere, until it is used.
func (j *Job) judgeTarget(side object.Side, target *lsv1alpha1.Target) error {
	if target == nil || target.Spec.SecretRef != nil && j.options.ResolvedTarget == nil {
		return nil
	}
	_, err := j.kubeconfig(side)
	return err
}

func (j *Job) resolveImage(in *imports.Imports) (model.Image, error) {
	if j.options.ComponentDescriptor == nil {
		return input.Image(in, nil)
	}
	named, err := descriptor.Gardenlet(j.options.ComponentDescriptor)
	if err != nil {
		return model.Image{}, err
	}
	return input.Image(in, &named)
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

// imports is empty for a job without.
func (j *Job) imports() *imports.Imports {
	if j.options.Imports == nil {
		return &imports.Imports{}
	}
	return j.options.Imports
}

func (j *Job) needImports() error {
	if j.config == nil {
		return failure.Invalid.New("there are no imports").
			WithRemedy("Give an imports file with --imports or IMPORTS_PATH. `init` prints one.")
	}
	return nil
}

func (j *Job) needImage() error {
	if err := j.needImports(); err != nil || j.imports().RegisterOnly {
		return err
	}
	return j.noImage
}
