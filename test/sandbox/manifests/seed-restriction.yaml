# The rules are gardener-operator's. The webhook passes anyone but a gardenlet, so the first condition spares the others the call.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: gardener-admission-controller}
webhooks:
- name: seed-restriction.gardener.cloud
  clientConfig: {url: %q, caBundle: %q}
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
  matchConditions:
  - {name: by-a-seed, expression: "'gardener.cloud:system:seeds' in request.userInfo.groups"}
  - {name: changes-the-spec, expression: "request.operation != 'UPDATE' || object.spec != oldObject.spec"}
  rules:
  - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps, secrets, serviceaccounts]}
  - {operations: [CREATE], apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [clusterrolebindings]}
  - {operations: [CREATE], apiGroups: [coordination.k8s.io], apiVersions: [v1], resources: [leases]}
  - {operations: [CREATE], apiGroups: [certificates.k8s.io], apiVersions: [v1], resources: [certificatesigningrequests]}
  - {operations: [CREATE], apiGroups: [core.gardener.cloud], apiVersions: [v1beta1], resources: [internalsecrets, shootstates]}
  - {operations: [UPDATE], apiGroups: [core.gardener.cloud], apiVersions: [v1beta1], resources: [controllerinstallations]}
  - {operations: [CREATE, UPDATE], apiGroups: [core.gardener.cloud], apiVersions: [v1beta1], resources: [backupentries]}
  - {operations: [CREATE, UPDATE, DELETE], apiGroups: [core.gardener.cloud], apiVersions: [v1beta1], resources: [backupbuckets, seeds]}
  - {operations: [CREATE, UPDATE], apiGroups: [operations.gardener.cloud], apiVersions: [v1alpha1], resources: [bastions]}
  - {operations: [UPDATE], apiGroups: [seedmanagement.gardener.cloud], apiVersions: [v1alpha1], resources: [gardenlets, managedseeds]}
