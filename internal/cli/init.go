package cli

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/operation"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/input/scaffold"
)

// initSource is what init starts from.
type initSource struct {
	file, helmValues, seedName string
	cluster                    bool
}

func (a *app) initCommand() *cobra.Command {
	var source initSource
	command := &cobra.Command{
		Use:   "init",
		Short: "Print an imports file to start from",
		Long: `Prints a commented imports file, with FILL_ME wherever you have to decide.
With --seed-kubeconfig, it fills in that cluster's networks, region and zones.

For a seed that exists, --from converts Helm values, a HelmRelease, a Gardenlet,
a ManagedSeed, a Seed, or a list of them. --from-cluster reads the running
gardenlet instead, whoever has deployed it. Both leave credentials out.`,
		Example: `  landscaper-gardenlet init --seed-kubeconfig seed.kubeconfig > imports.yaml
  landscaper-gardenlet init --from-cluster --seed-kubeconfig seed.kubeconfig
  landscaper-gardenlet init --from gardenlets.yaml --seed eu-1`,
		Annotations: uses(seedFlags + outputFlags),
		Args:        cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			content, warnings, err := a.scaffold(command.Context(), source)
			a.warn(warnings)
			if err == nil && a.flags.output == "json" {
				var file json.RawMessage
				if file, err = yaml.YAMLToJSON(content); err == nil {
					return show(a, &file, nil, nil)
				}
			}
			if err == nil {
				err = a.print(content)
			}
			return err
		},
	}
	command.Flags().StringVar(&source.file, "from", "", "convert this `file`, or - for standard input")
	command.Flags().StringVar(&source.seedName, "seed", "", "with --from, the `name` of the seed to take from a list")
	command.Flags().BoolVar(&source.cluster, "from-cluster", false, "convert the gardenlet that runs in the seed cluster")
	command.Flags().StringVar(&source.helmValues, "from-helm-values", "", "as --from, for a `file` of Helm values only")
	return command
}

func (a *app) scaffold(ctx context.Context, source initSource) ([]byte, []string, error) {
	path := cmp.Or(source.file, source.helmValues)
	switch {
	case source.file != "" && source.helmValues != "", path != "" && source.cluster:
		return nil, nil, failure.Invalid.New("--from, --from-cluster and --from-helm-values exclude each other").WithRemedy("Keep one of them.")
	case source.seedName != "" && source.file == "":
		return nil, nil, failure.Invalid.New("--seed needs --from").WithRemedy("Name the file with the list of seeds.")
	case path == "":
		return a.scaffoldFromCluster(ctx, source.cluster)
	}
	file, err := a.open("the file to convert", path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if source.helmValues != "" {
		return scaffold.FromHelmValues(file)
	}
	return scaffold.From(file, source.seedName)
}

func (a *app) scaffoldFromCluster(ctx context.Context, hasGardenlet bool) ([]byte, []string, error) {
	config, err := a.seedKubeconfig()
	if config == nil && err == nil && hasGardenlet {
		err = failure.Invalid.New("--from-cluster needs the seed cluster").WithRemedy("Pass --seed-kubeconfig or --seed-in-cluster.")
	}
	if config == nil {
		return scaffold.Imports(scaffold.Cluster{}), nil, err
	}
	seed, err := cluster.Connect(ctx, object.Seed, config, known.Kinds)
	if err != nil {
		return nil, nil, err
	}
	if hasGardenlet {
		return operation.ImportsFromCluster(ctx, seed)
	}
	found, err := scaffold.Inspect(ctx, seed)
	return scaffold.Imports(found), nil, err
}
