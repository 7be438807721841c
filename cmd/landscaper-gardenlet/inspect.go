package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/pkg/gardenlet"
)

func (a *app) planCommand() *cobra.Command {
	var forDelete, exitCode bool
	command := &cobra.Command{
		Use:   "plan",
		Short: "Run every check, and show what would change",
		Long: `Runs every check, and shows what reconcile would change, with credentials
hidden. Writes nothing, and works with read-only credentials.`,
		Args: cobra.NoArgs,
		RunE: a.withJob(func(ctx context.Context, job *gardenlet.Job) error {
			makePlan := job.Plan
			if forDelete {
				makePlan = job.PlanDelete
			}
			plan, err := makePlan(ctx)
			if err == nil && exitCode && !plan.Empty {
				err = errChanges
			}
			return show(a, plan, err, printPlan)
		}),
	}
	command.Flags().BoolVar(&forDelete, "delete", false, "show what delete would remove")
	command.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 6 if there are changes")
	return command
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the gardenlet's rollout and the Seed's health",
		Long: `Shows the gardenlet's version, rollout and certificate, and the Seed's health.
With imports, it shows drift and add-ons too. Exits with 5 if not healthy.`,
		Args: cobra.NoArgs,
		RunE: a.withJob(func(ctx context.Context, job *gardenlet.Job) error {
			status, err := job.Status(ctx)
			return show(a, status, err, printStatus)
		}),
	}
}

func (a *app) checkCommand() *cobra.Command {
	type result struct {
		Clusters []gardenlet.Connection `json:"clusters"`
	}
	return &cobra.Command{
		Use:   "check",
		Short: "Show whether each cluster is reachable, and who we are there",
		Args:  cobra.NoArgs,
		RunE: a.withJob(func(ctx context.Context, job *gardenlet.Job) error {
			connections, err := job.Check(ctx)
			return show(a, &result{connections}, err, func(p printer, r *result) { printConnections(p, r.Clusters) })
		}),
	}
}
