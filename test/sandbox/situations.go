package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/process"
)

// MakeGardenRuntime makes the cluster look like one that also runs the garden: it gets a Garden object, and the namespace, the
// PriorityClass and the identity that gardener-operator would share with a gardenlet.
func (s *Seed) MakeGardenRuntime(ctx context.Context) error {
	if err := s.Cluster.ApplyYAML(ctx, gardenRuntime); err != nil {
		return err
	}
	return Eventually(ctx, func() error {
		return s.Cluster.ApplyYAML(ctx, `{apiVersion: operator.gardener.cloud/v1alpha1, kind: Garden, metadata: {name: garden}}`)
	})
}

const gardenRuntime = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gardens.operator.gardener.cloud}
spec:
  group: operator.gardener.cloud
  scope: Cluster
  names: {kind: Garden, plural: gardens}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
apiVersion: v1
kind: Namespace
metadata: {name: garden}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: gardener-system-critical}
value: 999998950
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: cluster-identity}
data: {cluster-identity: sandbox, origin: gardener-apiserver}
`

// InstallAutoscalerCRD makes the cluster look like one that runs a VerticalPodAutoscaler of its own.
func (s *Seed) InstallAutoscalerCRD(ctx context.Context) error {
	source, err := process.GardenerSource()
	if err != nil {
		return err
	}
	crd, err := os.ReadFile(filepath.Join(source, "example", "seed-crds", "10-crd-autoscaling.k8s.io_verticalpodautoscalers.yaml"))
	if err != nil {
		return err
	}
	return s.Cluster.ApplyYAML(ctx, string(crd))
}

// DenyGardenlet has the seed cluster refuse the gardenlet's writes to a resource, such as "namespaces", with the message
// "denied by the sandbox". It returns when that is in force. So does the function that lifts it.
func (s *Seed) DenyGardenlet(ctx context.Context, resource schema.GroupResource) (lift func() error, err error) {
	return s.deny(ctx, "system:serviceaccount:garden:gardenlet", resource, "CREATE, UPDATE")
}

// DenyJob is DenyGardenlet for the administrator, and for one operation, such as DELETE.
func (s *Seed) DenyJob(ctx context.Context, resource schema.GroupResource, operation string) (lift func() error, err error) {
	return s.deny(ctx, "admin", resource, operation)
}

func (s *Seed) deny(ctx context.Context, user string, resource schema.GroupResource, operations string) (lift func() error, err error) {
	name := "deny-" + resource.Resource
	if err := s.Cluster.ApplyYAML(ctx, fmt.Sprintf(denialPolicy, name, resource.Group, resource.Resource, operations, user)); err != nil {
		return nil, err
	}
	// The policy also refuses one ConfigMap, which tells when the API server has loaded it.
	await := func(inForce bool) error {
		return Eventually(ctx, func() error {
			probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}}
			if err := s.Cluster.Create(ctx, probe, client.DryRunAll); inForce && !apierrors.IsInvalid(err) || !inForce && err != nil {
				return errors.Join(errors.New("the API server has not seen the change of policy"), err)
			}
			return nil
		})
	}
	return func() error {
		meta := metav1.ObjectMeta{Name: name}
		return errors.Join(
			s.Cluster.Delete(ctx, &admissionregistrationv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta}),
			s.Cluster.Delete(ctx, &admissionregistrationv1.ValidatingAdmissionPolicy{ObjectMeta: meta}),
			await(false))
	}, await(true)
}

const denialPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]q}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [%[2]q], apiVersions: ["*"], operations: [%[4]s], resources: [%[3]q]}
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps], resourceNames: [%[1]q]}
  validations:
  - expression: request.name != %[1]q && request.userInfo.username != %[5]q
    message: denied by the sandbox
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]q}
spec: {policyName: %[1]q, validationActions: [Deny]}
`

// WithholdApproval keeps the garden from approving the certificate requests of the seed's bootstrap token or ServiceAccount.
// It returns when that is in force.
func (s *Seed) WithholdApproval(ctx context.Context) error {
	if err := s.Garden.ApplyYAML(ctx, fmt.Sprintf(approvalPolicy, s.Name, s.BootstrapTokenID())); err != nil {
		return err
	}
	// The policy also refuses one ConfigMap, which tells when the API server has loaded it.
	return Eventually(ctx, func() error {
		probe := &corev1.ConfigMap{ObjectMeta: s.gardenMeta("probe-" + s.Name)}
		if err := s.Garden.Create(ctx, probe, client.DryRunAll); !apierrors.IsInvalid(err) {
			return errors.Join(errors.New("the policy is not in force"), err)
		}
		return nil
	})
}

const approvalPolicy = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [certificates.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [certificatesigningrequests/approval]}
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps], resourceNames: [probe-%[1]s]}
  validations:
  - expression: >-
      object.kind != "ConfigMap" && !object.spec.username.endsWith("%[1]s") && !object.spec.username.endsWith(":%[2]s")
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`
