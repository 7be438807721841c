# In the garden, beside garden.yaml or garden-register-only.yaml: Events. Without it the job records none, and still succeeds.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: default, name: landscaper-gardenlet-events}
rules:
# Events on the Seed, which go when the Seed does.
- apiGroups: [""]
  resources: [events]
  verbs: [create, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: default, name: landscaper-gardenlet-events}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-events}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: garden, name: landscaper-gardenlet-events}
rules:
# Events on the Shoot, while there is no Seed.
- apiGroups: [""]
  resources: [events]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: garden, name: landscaper-gardenlet-events}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-events}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
