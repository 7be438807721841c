// Command sandbox starts a local Gardener landscape, and either keeps it up or shows the job at work in it.
//
//	sandbox [-demo] [-stand-in] BINARY
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

func main() {
	demo := flag.Bool("demo", false, "install, rerun, change, roll back and delete a gardenlet, roll out a fleet, and exit")
	standIn := flag.Bool("stand-in", false, "use the stand-in for the gardenlet, even where the real one can run")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: sandbox [-demo] [-stand-in] BINARY")
		os.Exit(2)
	}
	if err := run(flag.Arg(0), *demo, *standIn); err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

// playground is one seed of a landscape, and the files with which the job can install it.
type playground struct {
	landscape *sandbox.Landscape
	seed      *sandbox.Seed
	// file is what the job gets with -f.
	file    string
	imports sandbox.Document
	binary  string
	dir     string
}

func run(binary string, demo, standIn bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	fmt.Println("Starting a garden and a seed cluster on loopback. This takes about 20 s.")
	started := time.Now()
	landscape, err := sandbox.Start(ctx)
	if err != nil {
		return err
	}
	defer landscape.Stop()
	seed, err := lease(ctx, landscape, standIn)
	if err != nil {
		return err
	}
	fmt.Printf("Started in %.0f s.\n", time.Since(started).Seconds())

	s := &playground{
		landscape: landscape, file: "imports.yaml", seed: seed, imports: seed.AddBackup(seed.Imports()), binary: binary, dir: landscape.Processes.Dir,
	}
	if err := errors.Join(
		s.write("imports.yaml", s.imports.YAML()),
		s.write("descriptor.yaml", sandbox.Descriptor(sandbox.GardenerVersion).YAML()),
		s.write("garden.kubeconfig", seed.GardenAccess.Kubeconfig()),
		s.write("seed.kubeconfig", seed.ClusterAccess.Kubeconfig()),
	); err != nil {
		return err
	}
	if demo {
		return s.demo(ctx)
	}

	fmt.Printf(`
  Garden        %[1]s/garden.kubeconfig
  Seed cluster  %[1]s/seed.kubeconfig
  Imports       %[1]s/imports.yaml
  Descriptor    %[1]s/descriptor.yaml

Try this in another terminal:

  SANDBOX=%[1]s
  %[2]s reconcile -f $SANDBOX/imports.yaml --component-descriptor $SANDBOX/descriptor.yaml
  kubectl --kubeconfig $SANDBOX/garden.kubeconfig get seeds
  kubectl --kubeconfig $SANDBOX/seed.kubeconfig --namespace garden get pods

Ctrl-C stops the landscape and removes these files.
`, s.dir, binary)
	<-ctx.Done()
	return nil
}

// lease prefers the real gardenlet, and says which it has chosen.
func lease(ctx context.Context, landscape *sandbox.Landscape, standIn bool) (*sandbox.Seed, error) {
	const name = "eu-1"
	obstacle := errors.New("you have asked for it")
	if !standIn {
		obstacle = sandbox.CanRunReal(ctx)
	}
	if obstacle != nil {
		fmt.Printf("etcd, Kubernetes and the garden are the real programs.\nThe gardenlet is a stand-in, because %v.\n", obstacle)
		return landscape.Lease(ctx, name)
	}
	fmt.Println("etcd, Kubernetes, the garden, the gardenlet and its resource manager are the real programs. The node and the cloud\n" +
		"are played. An install, a change and a delete each take a minute or two.")
	return landscape.LeaseReal(ctx, name)
}

func (s *playground) write(name, content string) error {
	return os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600)
}
