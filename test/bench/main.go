// Command bench runs the job beside Helm on one sandbox, and prints the tables of docs/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"syscall"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

// bench is a landscape, and the programs to run against it.
type bench struct {
	landscape    *sandbox.Landscape
	job, measure string
	runs         int
}

// The crowd comes last, since it slows the garden down for good.
var parts = []struct {
	name string
	run  func(*bench, context.Context) error
}{
	{"size", (*bench).size},
	{"unchanged", (*bench).unchanged},
	{"install", (*bench).install},
	{"addons", (*bench).addons},
	{"descriptor", (*bench).descriptor},
	{"fleet", (*bench).fleet},
	{"crowd", (*bench).crowd},
}

func main() {
	var b bench
	flag.StringVar(&b.job, "job", "bin/landscaper-gardenlet", "the job's binary")
	flag.StringVar(&b.measure, "measure", "bin/measure", "the binary of test/bench/measure")
	flag.IntVar(&b.runs, "runs", 9, "how often to run each case")
	only := flag.String("only", ".", "run the parts that match: size, unchanged, install, addons, descriptor, fleet, crowd")
	flag.Parse()
	if err := b.runParts(*only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) runParts(only string) error {
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if b.landscape, err = sandbox.Start(ctx); err != nil {
		return err
	}
	defer b.landscape.Stop()

	fmt.Printf("%s/%s, %d cores. Median (least-most) of %d runs.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.runs)
	for _, part := range parts {
		if chosen.MatchString(part.name) {
			if err := part.run(b, ctx); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}
