package sandbox

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
