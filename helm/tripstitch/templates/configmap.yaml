apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "tripstitch.name" . }}
  labels:
    {{- include "tripstitch.labels" . | nindent 4 }}
data:
  {{- range $role, $values := .Values.roles }}
  {{ $role }}.json: |
    {{- include "tripstitch.settings" (list $ $values) | nindent 4 }}
  {{- end }}
