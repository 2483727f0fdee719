# No image is published. Build the Dockerfile and push it where your cluster can pull it.
image:
  repository: faultline
  tag: "" # by default, the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: [] # names of Secrets

# A Secret that you make. Each of its keys becomes an environment variable. It needs SLACK_BOT_TOKEN, TELEMETRY_TOKEN
# (16 characters or more) and SLACK_APP_TOKEN, or SLACK_SIGNING_SECRET in HTTP mode. It may also hold DATABASE_URL,
# REDIS_URL, and any ${NAME} that `settings` uses.
secretName: faultline

slack:
  # `socket` needs no way in. `http` adds a Service, NAME-slack, for your Ingress to send /slack/events to.
  mode: socket

telemetry:
  # A Secret of type kubernetes.io/tls for the Service's name, such as cert-manager makes.
  tlsSecretName: faultline-tls
  # Use no TLS, where a mesh or proxy encrypts the traffic.
  plaintext: false
  serviceType: ClusterIP

# faultline.yaml. The chart sets recorder.listen and recorder.plaintext, and adds a token unless you list your own.
# This goes in a ConfigMap, so write secrets as ${NAME}.
settings: {}

# More options for `serve`. Without --concurrency it would go by the node's cores. Allow 600 MB for each busy process.
args: [--concurrency, "2"]

storage:
  # The recording keeps 10 GB unless settings.recorder.size says otherwise. The volume outlives the release.
  size: 20Gi
  className: ""

resources:
  requests: { cpu: 500m, memory: 2Gi }
  limits: { memory: 4Gi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
