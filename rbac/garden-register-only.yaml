# In the garden, instead of garden.yaml: registerOnly.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: kube-system, name: landscaper-gardenlet}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: landscaper-gardenlet-register}
rules:
- apiGroups: [core.gardener.cloud]
  resources: [seeds]
  verbs: [get, list, watch, create, update, patch, delete]
# The check in-use, and naming what holds a deletion.
- apiGroups: [core.gardener.cloud]
  resources: [shoots, backupentries, backupbuckets, controllerinstallations]
  verbs: [list]
# For the command check.
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [kube-system]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: landscaper-gardenlet-register}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: landscaper-gardenlet-register}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: garden, name: landscaper-gardenlet-register}
rules:
# The backup Secret, and whether the DNS Secrets exist.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, patch, delete]
# The check credentials.
- apiGroups: [security.gardener.cloud]
  resources: [workloadidentities]
  verbs: [get]
# The check owner.
- apiGroups: [seedmanagement.gardener.cloud]
  resources: [gardenlets, managedseeds]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: garden, name: landscaper-gardenlet-register}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-register}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: gardener-system-seed-lease, name: landscaper-gardenlet-register}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: gardener-system-seed-lease, name: landscaper-gardenlet-register}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-register}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
