package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

// fleet has the playground's seed for its canary.
func (s *playground) fleet(ctx context.Context) error {
	fmt.Println("\nThe canary is eu-1 again. The gardenlets of eu-2 and eu-3 are stand-ins, which spares this machine two more.")
	second, secondErr := s.landscape.Lease(ctx, "eu-2")
	third, thirdErr := s.landscape.Lease(ctx, "eu-3")
	if err := errors.Join(secondErr, thirdErr); err != nil {
		return err
	}
	file := s.seed.FleetFile(sandbox.Wave("canary", s.seed), sandbox.Wave("rest", second, third))
	s.file = "fleet.yaml"
	if err := errors.Join(s.write(s.file, file.YAML()), s.seed.WriteForFleet(s.dir, s.seed.Imports()),
		second.WriteForFleet(s.dir, second.Imports()), third.WriteForFleet(s.dir, third.Imports())); err != nil {
		return err
	}
	fmt.Printf("\nfleet.yaml holds the garden's kubeconfig, and this:\n\n%s", indent(file.Clone().Delete("defaults").YAML()))
	if err := s.job(ctx, mustWrite, "reconcile", "--log-level", "warn"); err != nil {
		return err
	}

	fmt.Println("\nThe setting that crashes a gardenlet goes into the defaults of all three.")
	writes := func() int { return len(second.Traffic.Requests().Writes()) + len(third.Traffic.Requests().Writes()) }
	before := writes()
	if err := s.write(s.file, file.Set("defaults."+badSetting, "text/plain").YAML()); err != nil {
		return err
	}
	if err := s.job(ctx, mustNotWrite, "plan"); err != nil {
		return err
	}
	if err := s.job(ctx, mustFail, "reconcile"); err != nil {
		return err
	}
	if writes() != before {
		return errors.New("the bad change has gone past the canary")
	}
	fmt.Println("The clusters of eu-2 and eu-3 have had no write.")
	return s.job(ctx, mustNotWrite, "status")
}
