package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
)

const mebibyte = 1 << 20

// sample is one run of a program.
type sample struct {
	started, ended time.Time
	// excluded is time that belongs to the stand-in.
	excluded time.Duration
	peak     int64
	requests proxy.Requests
}

// subject is a seed, and the job's input for it.
type subject struct {
	*sandbox.Seed

	imports, descriptor sandbox.Document
}

// lease gives a seed whose clusters are a round trip away, for the job and for Helm. The stand-in stays close by.
func (b *bench) lease(ctx context.Context, roundTrip time.Duration) (*subject, error) {
	seed, err := b.landscape.Lease(ctx, sandbox.UniqueName())
	if err != nil {
		return nil, err
	}
	s := &subject{Seed: seed, imports: seed.Imports(), descriptor: sandbox.Descriptor(sandbox.GardenerVersion)}
	s.imports.Set("componentConfiguration.gardenClientConnection.gardenClusterAddress", seed.GardenAccess.Server)
	if roundTrip == 0 {
		return s, nil
	}
	garden, err := seed.Distant(seed.GardenAccess, roundTrip)
	if err != nil {
		return nil, err
	}
	seed.ClusterAccess, err = seed.Distant(seed.ClusterAccess, roundTrip)
	s.imports.Set("gardenCluster", sandbox.Target("garden", garden)).Set("seedCluster", sandbox.Target("seed", seed.ClusterAccess))
	return s, err
}

// reconcile runs the job.
func (b *bench) reconcile(ctx context.Context, s *subject) (sample, error) {
	imports, descriptor := b.file(s, "imports.yaml"), b.file(s, "descriptor.json")
	content, err := json.Marshal(s.descriptor)
	if err != nil {
		return sample{}, err
	}
	if err := errors.Join(os.WriteFile(imports, []byte(s.imports.YAML()), 0o600), os.WriteFile(descriptor, content, 0o600)); err != nil {
		return sample{}, err
	}
	cmd := b.landscape.Processes.Command(ctx, b.job, "reconcile", "--imports", imports, "--component-descriptor", descriptor)
	return b.take(s, cmd)
}

// helm runs `helm upgrade --install --wait` with the same chart and configuration.
func (b *bench) helm(ctx context.Context, s *subject) (sample, error) {
	values := s.HelmValues().Set("config.gardenClientConnection.gardenClusterAddress", s.GardenAccess.Server)
	cmd, err := s.HelmUpgrade(ctx, values)
	if err != nil {
		return sample{}, err
	}
	cmd.Path = b.peer
	return b.take(s, cmd)
}

func (b *bench) file(s *subject, name string) string {
	return filepath.Join(b.landscape.Processes.Dir, s.Name+"-"+name)
}

func (b *bench) take(s *subject, cmd *exec.Cmd, alsoFine ...int) (sample, error) {
	report, before := b.file(s, "report"), len(s.Traffic.Requests())
	cmd.Path, cmd.Args = b.measure, append([]string{b.measure, report, cmd.Path}, cmd.Args[1:]...)
	if output, err := cmd.CombinedOutput(); err != nil && !slices.Contains(alsoFine, cmd.ProcessState.ExitCode()) {
		return sample{}, fmt.Errorf("%w:\n%s", err, output)
	}
	content, err := os.ReadFile(report)
	if err != nil {
		return sample{}, err
	}
	var started, ended, peak int64
	_, err = fmt.Sscan(string(content), &started, &ended, &peak)
	return sample{started: time.Unix(0, started), ended: time.Unix(0, ended), peak: peak, requests: s.Traffic.Requests()[before:]}, err
}

// samples are the runs of one case.
type samples []sample

// repeat takes one run to warm the caches, and then the samples.
func (b *bench) repeat(take func() (sample, error)) (samples, error) {
	all := make(samples, b.runs+1)
	for i := range all {
		var err error
		if all[i], err = take(); err != nil {
			return nil, err
		}
	}
	return all[1:], nil
}

// spread is some figures, in order.
type spread []float64

func (all samples) of(figure func(sample) float64) spread {
	var figures spread
	for _, s := range all {
		figures = append(figures, figure(s))
	}
	slices.Sort(figures)
	return figures
}

func (s spread) median() float64 { return (s[(len(s)-1)/2] + s[len(s)/2]) / 2 }

func (s spread) show(decimals int) string {
	least, most := fmt.Sprintf("%.*f", decimals, s[0]), fmt.Sprintf("%.*f", decimals, s[len(s)-1])
	if least == most {
		return least
	}
	return fmt.Sprintf("%.*f (%s-%s)", decimals, s.median(), least, most)
}

func (all samples) seconds() spread {
	return all.of(func(s sample) float64 { return (s.ended.Sub(s.started) - s.excluded).Seconds() })
}

func (all samples) mebibytes() spread {
	return all.of(func(s sample) float64 { return float64(s.peak) / mebibyte })
}

func printHeader(title string) {
	fmt.Printf("\n%s\n\n| Case | Seconds | Requests | Writes | Peak MiB |\n|---|---|---|---|---|\n", title)
}

func (all samples) print(name string) {
	fmt.Printf("| %s | %s | %s | %s | %s |\n", name, all.seconds().show(2),
		all.of(func(s sample) float64 { return float64(len(s.requests)) }).show(0),
		all.of(func(s sample) float64 { return float64(len(s.requests.Writes())) }).show(0),
		all.mebibytes().show(0))
}
