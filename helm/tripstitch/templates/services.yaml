{{- range $role, $values := .Values.roles }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "tripstitch.name" $ }}-{{ $role }}
  labels:
    {{- include "tripstitch.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  selector:
    {{- include "tripstitch.selector" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
  ports:
    - { name: http, port: 8080, targetPort: http }
{{- end }}
