package preflight

import (
	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

func shoot(in *Input, r *Result) {
	ref := object.Garden.Ref(object.ShootKind, in.Shoot.Namespace, in.Shoot.Name)
	if v1beta1helper.HibernationIsEnabled(in.Shoot) {
		r.refuse("Wake it up.", "%s is hibernated", ref)
	}
	if in.Purpose != snapshot.Reconcile {
		return
	}
	if v1beta1helper.IsWorkerless(in.Shoot) {
		r.refuse("Choose a Shoot with workers.", "%s is workerless, so no gardenlet can run in it", ref)
	}
	if in.Shoot.DeletionTimestamp != nil {
		r.refuse("Delete the seed instead.", "%s is being deleted", ref)
	}
	if in.Config == nil {
		return
	}
	seed := in.Config.Configuration.SeedConfig.Spec
	if v1beta1helper.ShootWantsVerticalPodAutoscaler(in.Shoot) && v1beta1helper.SeedSettingVerticalPodAutoscalerEnabled(seed.Settings) {
		r.refuse("Turn one of them off.",
			"%s has spec.kubernetes.verticalPodAutoscaler enabled, and the Seed has settings.verticalPodAutoscaler too", ref)
	}
	if v1beta1helper.NginxIngressEnabled(in.Shoot.Spec.Addons) && seed.Ingress != nil {
		r.refuse("Turn the Shoot's add-on off.", "%s has the nginxIngress add-on, and the Seed has an ingress controller of its own", ref)
	}
}
