{{- $isHttp := eq .Values.slack.mode "http" }}
# A StatefulSet stops its pod before it starts the next, and one process at a time may open the data folder.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "faultline.name" . }}
  labels: {{- include "faultline.labels" . | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ include "faultline.name" . }}
  # With the default policy, a pod that never became ready is not replaced by the upgrade that mends it.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "faultline.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "faultline.labels" . | nindent 8 }}
      annotations:
        checksum/settings: {{ include "faultline.settings" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      # faultline never talks to the cluster.
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause container then collects child processes that have ended, as `docker run --init` does.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ . | quote }}
        {{- end }}
      {{- end }}
      {{- range $key := list "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: faultline
          image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --host=0.0.0.0
            - --port=3000
            - --grpc-port=4317
            {{- if $isHttp }}
            - --slack-host=0.0.0.0
            - --slack-port=3001
            {{- end }}
            {{- range .Values.args }}
            - {{ . | quote }}
            {{- end }}
          envFrom:
            - secretRef: { name: {{ .Values.secretName | quote }} }
          env:
            - { name: FAULTLINE_CONFIG, value: /etc/faultline/faultline.yaml }
            - { name: HOME, value: /tmp }
            # Named one by one, so that a missing key stops the pod. Without Slack it would open the practice channel.
            {{- range list "SLACK_BOT_TOKEN" (ternary "SLACK_SIGNING_SECRET" "SLACK_APP_TOKEN" $isHttp) }}
            - name: {{ . }}
              valueFrom: { secretKeyRef: { name: {{ $.Values.secretName | quote }}, key: {{ . }} } }
            {{- end }}
            {{- if $isHttp }}
            - { name: SLACK_APP_TOKEN, value: "" }
            {{- end }}
          ports:
            - { name: health, containerPort: 3000 }
            {{- if include "faultline.records" . }}
            - { name: telemetry, containerPort: 4318 }
            - { name: otlp-grpc, containerPort: 4317 }
            {{- end }}
            {{- if $isHttp }}
            - { name: slack, containerPort: 3001 }
            {{- end }}
          # /healthz fails while Slack is down. The pod must go on recording then, so only its start waits for that.
          startupProbe:
            httpGet: { path: /healthz, port: health }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            tcpSocket: { port: health }
            periodSeconds: 20
            failureThreshold: 6
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            - { name: settings, mountPath: /etc/faultline, readOnly: true }
            {{- if include "faultline.usesTls" . }}
            - { name: tls, mountPath: /etc/faultline-tls, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        - { name: settings, configMap: { name: {{ include "faultline.name" . }} } }
        {{- if include "faultline.usesTls" . }}
        - name: tls
          secret:
            secretName: {{ required "Give telemetry.tlsSecretName, or set telemetry.plaintext." .Values.telemetry.tlsSecretName | quote }}
        {{- end }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests: { storage: {{ .Values.storage.size | quote }} }
