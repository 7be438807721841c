# In the garden, beside garden.yaml: a seedKubeconfigSecret outside the namespace garden.
# Put in the namespace and the name of yours.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: seed-kubeconfigs, name: landscaper-gardenlet-kubeconfig}
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [seed-kubeconfig]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: seed-kubeconfigs, name: landscaper-gardenlet-kubeconfig}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-kubeconfig}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
