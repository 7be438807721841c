package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

// versionOrModule falls back on the module's version, which go install records.
func versionOrModule(version string) string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

func (a *app) versionCommand() *cobra.Command {
	type result struct {
		Version  string `json:"version"`
		Gardener string `json:"gardener"`
		Go       string `json:"go"`
		Platform string `json:"platform"`
	}
	return &cobra.Command{
		Use:         "version",
		Short:       "Print the versions of this program and its gardenlet chart",
		Example:     `  landscaper-gardenlet version -o json`,
		Annotations: uses("output"),
		Args:        cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			r := &result{a.version, model.GardenerVersion.Original(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
			return show(a, r, nil, func(p printer, r *result) {
				p.line("landscaper-gardenlet %s (Gardener %s, %s, %s)", r.Version, r.Gardener, r.Go, r.Platform)
			})
		},
	}
}
