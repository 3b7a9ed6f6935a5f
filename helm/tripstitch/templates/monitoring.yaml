{{- $name := include "tripstitch.name" . }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels:
    {{- merge (deepCopy .labels) (include "tripstitch.labels" $ | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "tripstitch.selector" $ | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .interval }}
      # The alerts and the dashboard take the three roles as one job.
      relabelings:
        - { action: replace, targetLabel: job, replacement: {{ $name }} }
{{- end }}
{{- end }}
{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels:
    {{- merge (deepCopy .labels) (include "tripstitch.labels" $ | fromYaml) | toYaml | nindent 4 }}
spec:
  {{- $.Files.Get "files/alerts.yml" | replace "job=\"tripstitch\"" (include "tripstitch.series" $) | replace "docs/operations.md" .runbookUrl | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  labels:
    {{- merge (deepCopy .labels) (include "tripstitch.labels" $ | fromYaml) | toYaml | nindent 4 }}
data:
  tripstitch.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
