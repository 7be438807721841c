package plan

import (
	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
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
	p.restartWith(c)
	return p.plan, nil
}

// Restart plans to replace the pods as they are. If their kubeconfig is dead, the new ones would crash, so that is replaced too.
func Restart(desired *model.Desired, s *model.Snapshot) (*model.Plan, error) {
	p := newPlanner(desired, s)
	if deployment := s.View.Deployment; deployment == nil || ptr.Deref(deployment.Spec.Replicas, 1) == 0 {
		return nil, failure.Refused.New("the cluster runs no gardenlet, and nothing was written").WithRemedy("Run reconcile to start one.")
	}
	c := p.credentialsForRepair("", "")
	if len(p.restartFor(c)) > 0 {
		p.restartWith(c)
		return p.plan, nil
	}
	p.startRunning(c.server.Address)
	mark := object.Hash(s.Setting.Random)
	p.step("Restarting the pods", p.annotateResource(model.RestartAnnotation, mark), model.Batch{annotatePods(model.RestartAnnotation, mark)})
	p.step("Waiting for a healthy Seed", p.await(model.Healthy))
	return p.plan, nil
}

func (p *planner) restartWith(c credentials) {
	p.step("Replacing the gardenlet's kubeconfig",
		append(c.provide, p.annotateResource(model.StampAnnotation, c.podAnnotations[model.StampAnnotation]), p.restartFor(c))...)
	p.proveAddress(c, nil)
	p.step("Waiting for a healthy Seed", p.await(model.Healthy))
}
