{{- $series := include "tripstitch.series" . }}
{{- /* Without a model, or during a backfill, cookies wait however many matchers there are. */}}
{{- $held := printf "max by (instance) (tripstitch_publishing_held{%s,reason!=\"shadow\"})" $series }}
{{- $queries := dict
  "ingest" (printf "sum(tripstitch_ingest_lag_records{%s})" $series)
  "matcher" (printf "sum(tripstitch_waiting_cookies{%s} * on (instance) (1 - %s))" $series $held)
}}
{{- range $role, $values := .Values.roles }}
{{- if ($values.autoscaling).enabled }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ include "tripstitch.name" $ }}-{{ $role }}
  labels:
    {{- include "tripstitch.labels" $ | nindent 4 }}
spec:
  scaleTargetRef:
    name: {{ include "tripstitch.name" $ }}-{{ $role }}
  minReplicaCount: {{ $values.autoscaling.minReplicas }}
  maxReplicaCount: {{ $values.autoscaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      # Every change costs a rebalance, and a new matcher must first read a pool in memory.
      behavior:
        scaleUp: { stabilizationWindowSeconds: 120 }
        scaleDown: { stabilizationWindowSeconds: 900 }
  triggers:
    - type: prometheus
      metadata:
        serverAddress: {{ required "autoscaling needs autoscaling.prometheusUrl" $.Values.autoscaling.prometheusUrl | quote }}
        query: {{ get $queries $role | quote }}
        threshold: {{ $values.autoscaling.target | int64 | quote }}
{{- end }}
{{- end }}
