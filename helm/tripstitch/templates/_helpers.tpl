{{/* Short enough that the longest suffix, "-dashboard", still fits in 63 characters. */}}
{{- define "tripstitch.name" -}}
{{- $name := contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) -}}
{{- $name | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "tripstitch.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "tripstitch.labels" -}}
{{ include "tripstitch.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* The PromQL matchers that pick this release's series. */}}
{{- define "tripstitch.series" -}}
job="{{ include "tripstitch.name" . }}",namespace="{{ .Release.Namespace }}"
{{- end -}}

{{/* A role's settings file. Takes a list: the root context, and the role's values. */}}
{{- define "tripstitch.settings" -}}
{{- $settings := dict "httpHost" "0.0.0.0" -}}
{{- range $layer := list (first .).Values.settings (last .).settings -}}
{{- range $key, $value := $layer -}}
{{- $_ := set $settings $key $value -}}
{{- end -}}
{{- end -}}
{{- toPrettyJson $settings -}}
{{- end -}}
