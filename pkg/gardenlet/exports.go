package gardenlet

import (
	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
)

func newExports(seedName string, state imports.State) *imports.Exports {
	return &imports.Exports{SeedName: seedName, State: state, Conditions: []imports.Condition{}}
}

func (c *reconciliation) exports() *imports.Exports {
	s, seed := c.plan.Snapshot, c.view.Seed
	exports := newExports(s.SeedName, imports.Registered)
	if c.clusters.Seed == nil {
		return exports
	}
	exports.State = imports.Ready
	exports.KubernetesVersion, exports.ClusterIdentity = c.clusters.SeedVersion(), s.ClusterIdentities()[0]
	exports.GardenletImage, exports.GardenletVersion = s.Config.Image.Ref, "v"+s.Config.Image.Version.String()
	if seed == nil {
		return exports
	}
	exports.ClusterIdentity = ptr.Deref(seed.Status.ClusterIdentity, exports.ClusterIdentity)
	// Only the required conditions are sure to be the same from run to run.
	for _, name := range health.Required(seed, s.Config.Imports.RequiredConditions) {
		if condition := v1beta1helper.GetCondition(seed.Status.Conditions, name); condition != nil {
			exports.Conditions = append(exports.Conditions, imports.Condition{
				Type: name, Status: condition.Status, Reason: condition.Reason,
			})
		}
	}
	stop := v1beta1helper.GetCondition(seed.Status.Conditions, gardencorev1beta1.SeedEmergencyStopShootReconciliations)
	if stop != nil && stop.Status == gardencorev1beta1.ConditionTrue {
		c.log.Warnf("%s is True, so this Seed reconciles no Shoots: %s", stop.Type, stop.Message)
	}
	return exports
}
