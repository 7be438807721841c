# In the garden, beside garden.yaml: delete --cluster-lost.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: landscaper-gardenlet-cluster-lost}
rules:
- apiGroups: [core.gardener.cloud]
  resources: [backupbuckets, controllerinstallations]
  verbs: [get, watch, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: landscaper-gardenlet-cluster-lost}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: landscaper-gardenlet-cluster-lost}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
