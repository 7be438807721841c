package cloud

import (
	"context"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var (
	extensions = extensionsv1alpha1.SchemeGroupVersion
	monitoring = schema.GroupVersion{Group: "monitoring.coreos.com", Version: "v1"}
)

func (c *Cloud) answerLoadBalancers(ctx context.Context) {
	var services corev1.ServiceList
	_ = c.admin.List(ctx, &services, client.MatchingFields{"spec.type": string(corev1.ServiceTypeLoadBalancer)})
	for _, service := range services.Items {
		if balancer := &service.Status.LoadBalancer; len(balancer.Ingress) == 0 {
			balancer.Ingress = []corev1.LoadBalancerIngress{{IP: loadBalancerIP}}
			_ = c.admin.Status().Update(ctx, &service)
		}
	}
}

// answerExtension takes the request off the object, and then reports success, as an extension's controller does.
func (c *Cloud) answerExtension(ctx context.Context, object *unstructured.Unstructured) error {
	annotations := object.GetAnnotations()
	if _, requested := annotations[v1beta1constants.GardenerOperation]; requested {
		delete(annotations, v1beta1constants.GardenerOperation)
		object.SetAnnotations(annotations)
		if err := c.admin.Update(ctx, object); err != nil {
			return err
		}
	} else if observed, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration"); observed == object.GetGeneration() {
		return nil
	}
	return c.setStatus(ctx, object, extensionsv1alpha1.DefaultStatus{
		ObservedGeneration: object.GetGeneration(),
		LastOperation: &gardencorev1beta1.LastOperation{
			Type: gardencorev1beta1.LastOperationTypeReconcile, State: gardencorev1beta1.LastOperationStateSucceeded,
			Description: "It is ready.", Progress: 100, LastUpdateTime: metav1.Now(),
		},
	})
}

// monitoringStatus is what Prometheus and Alertmanager report alike.
type monitoringStatus struct {
	Paused              bool               `json:"paused"`
	Replicas            int64              `json:"replicas"`
	UpdatedReplicas     int64              `json:"updatedReplicas"`
	AvailableReplicas   int64              `json:"availableReplicas"`
	UnavailableReplicas int64              `json:"unavailableReplicas"`
	Conditions          []metav1.Condition `json:"conditions"`
}

func (c *Cloud) answerMonitoring(ctx context.Context, object *unstructured.Unstructured) error {
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	if len(conditions) > 0 && conditions[0].(map[string]any)["observedGeneration"] == object.GetGeneration() {
		return nil
	}
	replicas, found, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
	if !found {
		replicas = 1
	}
	status := monitoringStatus{Replicas: replicas, UpdatedReplicas: replicas, AvailableReplicas: replicas}
	for _, kind := range []string{"Available", "Reconciled"} {
		status.Conditions = append(status.Conditions, metav1.Condition{
			Type: kind, Status: metav1.ConditionTrue, ObservedGeneration: object.GetGeneration(), LastTransitionTime: metav1.Now(),
		})
	}
	return c.setStatus(ctx, object, status)
}

func (c *Cloud) setStatus(ctx context.Context, object *unstructured.Unstructured, status any) error {
	patch := client.MergeFrom(object.DeepCopy())
	object.Object["status"] = status
	return c.admin.Status().Patch(ctx, object, patch)
}
