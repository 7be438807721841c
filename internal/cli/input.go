package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/gardener/landscaper/apis/deployer/container"
	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/kubeconfig"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/pkg/gardenlet"
)

// withJob is the RunE of a command that works on a job.
func (a *app) withJob(run func(context.Context, *gardenlet.Job) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		job, err := a.newJob()
		if err != nil {
			return err
		}
		a.job = job
		return run(command.Context(), job)
	}
}

// newJob reads every input that the flags and variables name, and reports all their faults at once.
func (a *app) newJob() (*gardenlet.Job, error) {
	f := a.flags
	options := gardenlet.Options{
		SkipChecks: f.skipChecks, Timeout: f.timeout, IntegrationTest: f.integrationTest, Log: a.log,
		RollbackOnFailure: f.rollbackOnFailure, Strict: f.strict,
	}
	if a.terminal != nil && a.log.IsLevelEnabled(logrus.InfoLevel) {
		options.Progress = a.terminal.show
	}

	var errs [6]error
	a.imports, options.Warnings, errs[0] = a.loadImports()
	options.Imports = a.imports
	options.Garden, errs[1] = kubeconfigByFlag("--garden-kubeconfig", f.gardenKubeconfig, f.gardenContext)
	options.Seed, errs[2] = a.seedKubeconfig()

	descriptor, err := a.openOptional("the component descriptor", f.descriptor, container.ComponentDescriptorPathName)
	if errs[3] = err; descriptor != nil {
		defer descriptor.Close()
		options.ComponentDescriptor = descriptor
	}
	target, err := a.openOptional("the Target", "", container.TargetPathName)
	if errs[4] = err; target != nil {
		defer target.Close()
		options.ResolvedTarget = target
	}

	var job *gardenlet.Job
	job, errs[5] = gardenlet.New(options)
	return job, errors.Join(errs[:]...)
}

// loadImports gives nil if none are named.
func (a *app) loadImports() (_ *imports.Imports, warnings []string, _ error) {
	path := cmp.Or(a.flags.imports, os.Getenv(container.ImportsPathName))
	if path == "" {
		return nil, nil, nil
	}
	file, err := a.open("the imports", path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()

	loaded, warnings, err := imports.Load(file)
	if err != nil {
		return nil, warnings, fmt.Errorf("%s: %w", path, err)
	}
	return loaded, warnings, nil
}

func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		a.log.Warn(warning)
	}
}

func (a *app) open(what, path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(a.stdin), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, failure.Invalid.New("reading %s: %w", what, err)
	}
	return file, nil
}

// openOptional tolerates a missing file that a variable names: the container deployer sets them all, file or not.
func (a *app) openOptional(what, flag, variable string) (io.ReadCloser, error) {
	path := cmp.Or(flag, os.Getenv(variable))
	if path == "" {
		return nil, nil
	}
	file, err := a.open(what, path)
	if flag == "" && errors.Is(err, fs.ErrNotExist) {
		a.log.Debugf("%s is %s, which does not exist", variable, path)
		return nil, nil
	}
	return file, err
}

func (a *app) seedKubeconfig() (*rest.Config, error) {
	if !a.flags.seedInCluster {
		return kubeconfigByFlag("--seed-kubeconfig", a.flags.seedKubeconfig, a.flags.seedContext)
	}
	config, err := rest.InClusterConfig()
	if err != nil {
		return nil, failure.Invalid.New("--seed-in-cluster: %w", err).
			WithRemedy("Run in a pod that has its ServiceAccount's token mounted.")
	}
	return config, nil
}

func kubeconfigByFlag(flag, path, context string) (*rest.Config, error) {
	if path == "" {
		return nil, nil
	}
	config, err := kubeconfig.FromFile(path, context)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return config, nil
}
