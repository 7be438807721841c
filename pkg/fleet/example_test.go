package fleet_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/pkg/fleet"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/pkg/gardenlet"
)

// A fleet is checked with no cluster, and says which kubeconfig it lacks when it needs one.
func Example() {
	const path = "../../imports/examples/fleet/fleet.yaml"
	file, err := os.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	loaded, err := imports.LoadFleet(file, path)
	if err != nil {
		log.Fatal(err)
	}
	chosen, err := fleet.New(fleet.Options{Fleet: loaded, Exclude: []string{"eu-2"}})
	if err != nil {
		log.Fatal(err)
	}
	_, err = chosen.Validate(context.Background())
	fmt.Println(chosen.Seeds(), err)

	_, err = chosen.Reconcile(context.Background())
	fmt.Println(gardenlet.ExitCode(err), gardenlet.Remedy(err))
	// Output:
	// [{canary canary} {eu-1 europe}] <nil>
	// 2 Give --seed-kubeconfig a file with a context of each seed's name, or set kubeconfig in the fleet's file.
}
