# In the garden, beside garden.yaml: bootstrap: ServiceAccount.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: landscaper-gardenlet-bootstrap}
rules:
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings]
  verbs: [get, create, patch, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames:
  - gardener.cloud:system:seed-bootstrapper
  verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: landscaper-gardenlet-bootstrap}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: landscaper-gardenlet-bootstrap}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: garden, name: landscaper-gardenlet-bootstrap}
rules:
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, create, patch, delete]
- apiGroups: [""]
  resources: [serviceaccounts/token]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: garden, name: landscaper-gardenlet-bootstrap}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-bootstrap}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
