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
  {{- /* A Job runs once and cannot change, so each revision has its own. */}}
  name: {{ printf "%s-%d" (include "job.name" .) .Release.Revision | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{- include "job.labels" . | nindent 4 }}
spec: {{- include "job.spec" . | nindent 2 }}
{{- end }}
