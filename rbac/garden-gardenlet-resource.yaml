# In the garden, beside garden.yaml: managedBy: Gardenlet, and --take-over.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: garden, name: landscaper-gardenlet-resource}
rules:
- apiGroups: [seedmanagement.gardener.cloud]
  resources: [gardenlets]
  verbs: [list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: garden, name: landscaper-gardenlet-resource}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-resource}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
