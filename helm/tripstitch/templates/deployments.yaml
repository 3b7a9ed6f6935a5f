{{- $name := include "tripstitch.name" . }}
{{- range $role, $values := .Values.roles }}
{{- $file := include "tripstitch.settings" (list $ $values) }}
{{- $settings := fromJson $file }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $role }}
  labels:
    {{- include "tripstitch.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  {{- if not ($values.autoscaling).enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  # An old pod stops only once its successor is ready, which for a matcher means that its index is built.
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  progressDeadlineSeconds: 1800
  selector:
    matchLabels:
      {{- include "tripstitch.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        {{- include "tripstitch.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
        {{- with $values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/settings: {{ sha256sum $file | quote }}
        {{- with $values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $.Values.serviceAccount.existing | default $name }}
      automountServiceAccountToken: false
      # A Service named tripstitch-http would otherwise set TRIPSTITCH_HTTP_PORT to a tcp:// address.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add (div (int64 $settings.shutdownTimeoutMs) 1000) 10 }}
      securityContext:
        {{- toYaml $.Values.podSecurityContext | nindent 8 }}
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with pick $values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "tripstitch.selector" $ | nindent 14 }}
              app.kubernetes.io/component: {{ $role }}
      containers:
        - name: {{ $role }}
          image: {{ printf "%s:%s" $.Values.image.repository ($.Values.image.tag | default $.Chart.AppVersion) | quote }}
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [run, --role, {{ $role }}]
          env:
            # A variable, not a flag, so that commands run by `kubectl exec` get the same settings.
            - name: TRIPSTITCH_CONFIG
              value: /etc/tripstitch/{{ $role }}.json
            {{- if and (eq $role "matcher") (eq ($settings.pool | default "memory") "shared") }}
            # Where the other matchers call this one.
            - name: TRIPSTITCH_PEER_HOST
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            {{- end }}
            {{- range $setting, $secret := $.Values.secrets }}
            - name: TRIPSTITCH_{{ regexReplaceAll "[A-Z]" $setting "_${0}" | upper }}
              valueFrom:
                secretKeyRef: {{ toJson $secret }}
            {{- end }}
            {{- with $values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: {{ $settings.httpPort }}
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          resources:
            {{- toYaml $values.resources | nindent 12 }}
          securityContext:
            {{- toYaml $.Values.securityContext | nindent 12 }}
          volumeMounts:
            - { name: settings, mountPath: /etc/tripstitch, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            {{- with $.Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: settings
          configMap: { name: {{ $name }} }
        - name: tmp
          emptyDir: {}
        {{- with $.Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
