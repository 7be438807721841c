package plan

import (
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

// Rebootstrap plans to give the running gardenlet a new certificate. An address overrides the one that it has for the garden.
func Rebootstrap(desired *model.Desired, s *model.Snapshot, address string) (*model.Plan, error) {
	p := newPlanner(desired, s)
	c := p.credentialsForRepair("rebootstrap was asked for", address)
	if c.connection == nil {
		return nil, failure.Refused.New("the cluster has no gardenlet that keeps its kubeconfig in a Secret of its own, and nothing was written").
			WithRemedy("A gardenlet with no gardenClientConnection.kubeconfigSecret gets its kubeconfig from whoever deploys it: " +
				"give it a new one there.")
	}
	p.step("Replacing the gardenlet's kubeconfig", append(c.provide, p.restartFor(c))...)
	p.proveAddress(c, nil)
	p.step("Waiting for a healthy Seed", p.await(model.Healthy))
	return p.plan, nil
}
