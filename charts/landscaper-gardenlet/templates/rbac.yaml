{{- if .Values.seedInCluster }}
{{- $role := printf "landscaper-gardenlet:%s:%s" .Release.Namespace .Release.Name | toJson }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "job.name" . | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{- include "job.labels" . | nindent 4 }}
---
# Cluster-wide, since the namespaces do not exist before the first run. Whoever may grant the gardenlet its rights is
# as good as an administrator of this cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels: {{- include "job.labels" . | nindent 4 }}
rules:
- apiGroups: [""]
  resources: [namespaces, configmaps, secrets, serviceaccounts, services]
  verbs: &manage [get, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [deployments]
  verbs: *manage
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, watch, create, update, delete]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: *manage
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: *manage
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: *manage
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles, clusterrolebindings, roles, rolebindings]
  verbs: *manage
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles, roles]
  verbs: [bind, escalate]
# Deleting a Seed whose gardenlet failed before it had installed its kinds.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: *manage
# Add-ons.
- apiGroups: [resources.gardener.cloud]
  resources: [managedresources, managedresources/status]
  verbs: *manage
- apiGroups: [extensions.gardener.cloud]
  resources: [extensions, extensions/status]
  verbs: *manage
- apiGroups: [extensions.gardener.cloud]
  resources: [clusters]
  verbs: [get]
- apiGroups: [""]
  resources: [pods, pods/log]
  verbs: [get, watch]
# A delete lists every kind, to be sure that a namespace holds nothing foreign.
- apiGroups: ["*"]
  resources: ["*"]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
  labels: {{- include "job.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role }}
subjects:
- kind: ServiceAccount
  name: {{ include "job.name" . | toJson }}
  namespace: {{ toJson .Release.Namespace }}
{{- end }}
