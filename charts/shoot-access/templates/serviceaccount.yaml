{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.serviceAccount.name | toJson }}
  namespace: {{ .Values.serviceAccount.namespace | toJson }}
automountServiceAccountToken: false
{{- end }}
