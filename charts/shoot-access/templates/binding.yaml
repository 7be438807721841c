{{- $account := required "serviceAccount.name is required" .Values.serviceAccount.name }}
{{- $role := required "role.name is required" .Values.role.name }}
{{- if and (eq .Values.role.kind "Role") (not .Values.role.namespace) }}
{{- fail "role.namespace is required when role.kind is Role" }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .Values.role.namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  {{- /* roleRef is immutable, so another role makes another binding. */}}
  name: {{ printf "shoot-access:%s:%s:%s" .Release.Name (lower .Values.role.kind) $role | toJson }}
  {{- with .Values.role.namespace }}
  namespace: {{ toJson . }}
  {{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .Values.role.kind }}
  name: {{ toJson $role }}
subjects:
- kind: ServiceAccount
  name: {{ toJson $account }}
  namespace: {{ .Values.serviceAccount.namespace | toJson }}
