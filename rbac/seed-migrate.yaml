# In both seed clusters, beside seed-add-ons.yaml: migrate, and reconcile --restore.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: gardenlet-addons, name: landscaper-gardenlet-migrate}
rules:
- apiGroups: [extensions.gardener.cloud]
  resources: [extensions/status]
  verbs: [patch]
# What the Extensions name in status.resources. Add the kinds that yours do.
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: gardenlet-addons, name: landscaper-gardenlet-migrate}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-migrate}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
