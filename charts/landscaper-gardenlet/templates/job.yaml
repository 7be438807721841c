{{- /* A delete runs once, and takes the CronJob away that would install the seed again. */}}
{{- if and .Values.schedule (eq .Values.operation "reconcile") }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "job.name" . | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{- include "job.labels" . | nindent 4 }}
spec:
  schedule: {{ toJson .Values.schedule }}
  {{- with .Values.timeZone }}
  timeZone: {{ toJson . }}
  {{- end }}
  suspend: {{ .Values.suspend }}
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels: {{- include "job.labels" . | nindent 8 }}
    spec: {{- include "job.spec" . | nindent 6 }}
{{- else }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- /* A Job runs once and cannot change, so its name is its content's. The revision makes each `helm upgrade` start one. */}}
  name: {{ printf "%s-%s" (include "job.name" .) (print (include "job.spec" .) .Release.Revision | sha256sum | trunc 10) | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{- include "job.labels" . | nindent 4 }}
spec: {{- include "job.spec" . | nindent 2 }}
{{- end }}
