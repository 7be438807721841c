package standin

import (
	"context"
	"errors"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/resourcemanager/controller/garbagecollector/references"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// createLeftovers makes one object of each sort that a real gardenlet and its resource manager leave in the namespace garden,
// under the same field managers. Where the cluster runs the garden, most of them are gardener-operator's business.
func (c *seedController) createLeftovers(ctx context.Context, isGarden bool) error {
	const resourceManager = v1beta1constants.DeploymentNameGardenerResourceManager
	named := func(name string, labels map[string]string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: v1beta1constants.GardenNamespace, Name: name, Labels: labels}
	}
	collectable := map[string]string{references.LabelKeyGarbageCollectable: references.LabelValueGarbageCollectable}
	byManager := map[string][]client.Object{
		userAgent: {
			&networkingv1.NetworkPolicy{ObjectMeta: named("deny-all", nil), Spec: networkingv1.NetworkPolicySpec{
				PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress},
			}},
		},
		resourceManager: {
			&coordinationv1.Lease{ObjectMeta: named(resourceManager, nil), Spec: coordinationv1.LeaseSpec{HolderIdentity: new("")}},
			&corev1.ConfigMap{ObjectMeta: named("plutono-dashboard-providers-140e41f3", collectable)},
		},
	}
	if logging := c.config.Logging; logging != nil && ptr.Deref(logging.Enabled, false) {
		byManager["kube-controller-manager"] = []client.Object{&corev1.PersistentVolumeClaim{
			ObjectMeta: named("vali-vali-0", nil),
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("100Gi")}},
			},
		}}
	}
	if isGarden {
		clear(byManager)
	}
	dnsCredentials := &corev1.Secret{ObjectMeta: named("seed-ingress", nil), StringData: map[string]string{"token": "example"}}
	byManager[userAgent] = append(byManager[userAgent], dnsCredentials)

	var errs []error
	for manager, objects := range byManager {
		for _, object := range objects {
			errs = append(errs, client.IgnoreAlreadyExists(c.standIn.cluster.Client.Create(ctx, object, client.FieldOwner(manager))))
		}
	}
	return errors.Join(errs...)
}
