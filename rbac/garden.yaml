# In the garden: reconcile, delete, restart and rebootstrap. See docs/permissions.md.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: kube-system, name: landscaper-gardenlet}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: landscaper-gardenlet}
rules:
- apiGroups: [core.gardener.cloud]
  resources: [seeds]
  verbs: [get, list, watch, create, update, patch, delete]
# The check in-use, and naming what holds a deletion.
- apiGroups: [core.gardener.cloud]
  resources: [shoots, backupentries, backupbuckets, controllerinstallations]
  verbs: [list]
# Waiting for the backup bucket, and for Shoot operations to end.
- apiGroups: [core.gardener.cloud]
  resources: [backupbuckets, shoots]
  verbs: [watch]
# Replacing a dead kubeconfig, and removing the requests of a deleted seed.
- apiGroups: [certificates.k8s.io]
  resources: [certificatesigningrequests]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [certificates.k8s.io]
  resources: [certificatesigningrequests/seedclient]
  verbs: [create]
# For the command check.
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [kube-system]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: landscaper-gardenlet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: landscaper-gardenlet}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: garden, name: landscaper-gardenlet}
rules:
# The backup Secret, and whether the DNS Secrets exist.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, patch, delete]
# The check credentials.
- apiGroups: [security.gardener.cloud]
  resources: [workloadidentities]
  verbs: [get]
# The check owner, and status --all.
- apiGroups: [seedmanagement.gardener.cloud]
  resources: [gardenlets, managedseeds]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: garden, name: landscaper-gardenlet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: kube-system, name: landscaper-gardenlet}
rules:
# The bootstrap token.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, create, patch, delete]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-identity]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: kube-system, name: landscaper-gardenlet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: gardener-system-seed-lease, name: landscaper-gardenlet}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, watch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: gardener-system-seed-lease, name: landscaper-gardenlet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: gardener-system-public, name: landscaper-gardenlet}
rules:
# The checks version-skew and garden-ca.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [gardener-info, kube-root-ca.crt]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: gardener-system-public, name: landscaper-gardenlet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
