package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/gardener/landscaper/apis/deployer/container"
	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/preflight"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/pkg/gardenlet"
)

// exitChanges is the exit code of plan --exit-code when there are changes. The others are the kinds of failure.
const exitChanges = 6

var errChanges = errors.New("there are changes")

// app is one invocation.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	log            *logrus.Logger
	terminal       *terminal
	flags          flags
	// imports are nil until a job has loaded them.
	imports *imports.Imports
	// started tells a command's errors from those of its command line.
	started bool
}

type flags struct {
	imports, descriptor, exports           string
	gardenKubeconfig, gardenContext        string
	seedKubeconfig, seedContext            string
	seedInCluster, integrationTest         bool
	timeout                                time.Duration
	skipChecks                             []string
	output, logLevel, logFormat, lastWords string
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{stdin: stdin, stdout: stdout, stderr: stderr}
}

// execute runs a command line, and returns the exit code.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	a.terminal.settle(err == nil)

	switch {
	case err == nil:
		return 0
	case errors.Is(err, errChanges):
		return exitChanges
	case !a.started:
		err = failure.Invalid.New("%w", err).WithRemedy("See `%s --help`.", command.CommandPath())
	}
	known := failure.Of(err)
	a.explain(known)
	return int(known.Kind)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "landscaper-gardenlet",
		Short: "Turn a Kubernetes cluster into a Gardener seed, keep it one, and retire it",
		Long: `Turns a Kubernetes cluster into a Gardener seed, keeps it one, and retires it.

With no command, it follows the contract of Landscaper's container deployer:
OPERATION is RECONCILE or DELETE, and IMPORTS_PATH, COMPONENT_DESCRIPTOR_PATH,
TARGET_PATH and EXPORTS_PATH name its files. A flag overrides its variable.

Exit codes: 0 done, 1 unexpected error, 2 invalid input, 3 refused by a check,
4 a cluster is unreachable, 5 not healthy or not gone in time, 6 plan
--exit-code found changes. After 2 and 3, nothing was written.`,
		Example: `  landscaper-gardenlet init > imports.yaml
  landscaper-gardenlet plan -f imports.yaml \
    --garden-kubeconfig garden.kubeconfig --seed-kubeconfig seed.kubeconfig
  OPERATION=RECONCILE IMPORTS_PATH=imports.yaml landscaper-gardenlet`,
		Version:           buildVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error { return a.start(command) },
		RunE:              a.followContract,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	a.addFlags(root)
	addGroup(root, "Prepare the input:", a.initCommand(), a.validateCommand(), a.renderCommand())
	addGroup(root, "Look, and write nothing:", a.checkCommand(), a.planCommand(), a.statusCommand())
	addGroup(root, "Change the seed:", a.reconcileCommand(), a.deleteCommand(), a.rebootstrapCommand(), a.migrateCommand())
	root.AddCommand(a.versionCommand())
	root.InitDefaultCompletionCmd()
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", fmt.Sprintf(".FlagUsagesWrapped %d ", usualWidth)))
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
}

var choices = map[string][]string{
	"output":     {"text", "json", "yaml"},
	"log-format": {"text", "json"},
	"log-level":  {"error", "warn", "info", "debug"},
}

func (a *app) addFlags(root *cobra.Command) {
	set, f := root.PersistentFlags(), &a.flags
	set.StringVarP(&f.imports, "imports", "f", "", "the imports `file`, or - for standard input (IMPORTS_PATH)")
	set.StringVar(&f.descriptor, "component-descriptor", "", "the `file` that names the gardenlet's image (COMPONENT_DESCRIPTOR_PATH)")
	set.StringVar(&f.exports, "exports", "", "write the exports to this `file` (EXPORTS_PATH)")
	set.StringVar(&f.gardenKubeconfig, "garden-kubeconfig", "", "the garden's kubeconfig `file`, instead of gardenCluster")
	set.StringVar(&f.gardenContext, "garden-context", "", "the context's `name` in that file")
	set.StringVar(&f.seedKubeconfig, "seed-kubeconfig", "", "the seed cluster's kubeconfig `file`, instead of seedCluster")
	set.StringVar(&f.seedContext, "seed-context", "", "the context's `name` in that file")
	set.BoolVar(&f.seedInCluster, "seed-in-cluster", false, "the seed cluster is the one that this pod runs in")
	set.DurationVar(&f.timeout, "timeout", 0, "limit the whole run, instead of the imports' timeout (15m)")
	set.StringSliceVar(&f.skipChecks, "skip-check", nil, "waive the check of this `name`; may be repeated")
	set.BoolVar(&f.integrationTest, "integration-test", false, "for two plain API servers: use no Gardener API, and wait for nothing")
	set.StringVarP(&f.output, "output", "o", "text", "the result's `format`: text, json or yaml")
	set.StringVar(&f.logLevel, "log-level", "info", "the `level` to log from: error, warn, info or debug")
	set.StringVar(&f.logFormat, "log-format", "text", "the log's `format`: text or json")
	set.StringVar(&f.lastWords, "termination-log", "", "also write a failure to this `file` (in a pod, "+terminationLog+")")

	for flag, values := range choices {
		_ = root.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
	_ = root.RegisterFlagCompletionFunc("skip-check", cobra.FixedCompletions(preflight.Names(), cobra.ShellCompDirectiveNoFileComp))
}

// start checks the command line, and sets up the log.
func (a *app) start(command *cobra.Command) error {
	f := a.flags
	level, err := logrus.ParseLevel(f.logLevel)
	if err != nil || level < logrus.ErrorLevel {
		return fmt.Errorf("--log-level is %q, and must be one of %q", f.logLevel, choices["log-level"])
	}
	for flag, value := range map[string]string{"output": f.output, "log-format": f.logFormat} {
		if !slices.Contains(choices[flag], value) {
			return fmt.Errorf("--%s is %q, and must be one of %q", flag, value, choices[flag])
		}
	}
	switch {
	case f.seedInCluster && f.seedKubeconfig != "":
		return errors.New("--seed-in-cluster and --seed-kubeconfig exclude each other")
	case f.gardenContext != "" && f.gardenKubeconfig == "":
		return errors.New("--garden-context needs --garden-kubeconfig")
	case f.seedContext != "" && f.seedKubeconfig == "":
		return errors.New("--seed-context needs --seed-kubeconfig")
	case f.imports == "-" && f.descriptor == "-":
		return errors.New("only one of --imports and --component-descriptor can be standard input")
	case command.Flags().Changed("timeout") && f.timeout <= 0:
		return errors.New("--timeout must be longer than zero")
	}
	if err := command.ValidateRequiredFlags(); err != nil {
		return err
	}
	a.openLog(level)
	a.started = true
	return nil
}

// followContract is the job as Landscaper's container deployer runs it.
func (a *app) followContract(command *cobra.Command, _ []string) error {
	switch operation := container.OperationType(os.Getenv(container.OperationName)); operation {
	case container.OperationReconcile:
		return a.withJob(func(ctx context.Context, job *gardenlet.Job) error { return a.export(ctx, job.Reconcile) })(command, nil)
	case container.OperationDelete:
		return a.withJob(func(ctx context.Context, job *gardenlet.Job) error { return a.export(ctx, job.Delete) })(command, nil)
	case "":
		command.SetOut(a.stderr)
		_ = command.Help()
		return failure.Invalid.New("there is nothing to do: no command is given, and OPERATION is not set").
			WithRemedy("Start with `landscaper-gardenlet init`, or set OPERATION to RECONCILE or DELETE.")
	default:
		return failure.Invalid.New("OPERATION is %q, which is unknown", operation).WithRemedy("Set it to RECONCILE or DELETE.")
	}
}
