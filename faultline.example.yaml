# Every setting. faultline needs none of them: copy the parts that you want into faultline.yaml, in the folder where you
# start it, or into the file that FAULTLINE_CONFIG names. `faultline doctor` checks it, and a change needs a restart.
# ${NAME} stands for that environment variable, which keeps secrets out of the file.
# Values marked "default" are what you get without the line. The rest are examples.

# Who may do what, in Slack: docs/access.md. Each takes nobody, everyone, members, admins, and ids like U012AB3CD.
access:
  capture: [members] # default
  culprit: [members] # default
  delete: [adder, admins] # default
  recorder: [members] # default
  tickets: [members] # default
  triage: [members] # default
  workspaces: [T012AB3CD] # others whose people count as this one's

# The servers that `capture` asks: docs/capturing.md
capture:
  baseline: 30m # default
  sources:
    - type: prometheus
      url: http://localhost:9090
      # Every source takes these five.
      name: production metrics
      token: ${PROMETHEUS_TOKEN}
      timeout: 60s # default
      maxRows: 2000000 # default
      service: shop # for rows that name none
      step: 15s # default
      match: namespace="shop"
      defaults: true # default: also run the built-in queries
      queries:
        checkout_failures: { query: "sum by (service) (rate(orders_failed_total[1m]))", unit: /s }
    - type: jaeger
      url: http://localhost:16686
      services: [cart, checkout]
      pageSize: 1000 # default
    - type: opensearch # or elasticsearch
      url: https://localhost:9200
      username: faultline
      password: ${OPENSEARCH_PASSWORD}
      index: logs-*
      timeField: "@timestamp" # default
      query: "NOT level:debug"
    - type: loki
      url: http://localhost:3100
      headers: { X-Scope-OrgID: shop }
      query: '{namespace="shop"}'

# Defaults for the flags of `import`: docs/importing.md
import:
  tz: Europe/Berlin
  dateOrder: dmy # or mdy
  decimal: comma # or point
  rename: { cart-v2: cart }
  merge: true # default: spellings such as cart and cartservice are one service
  include: ["jvm.*"]
  exclude: ["*.uptime"]
  redact: true # default

# Where an outage's start, diagnosis and end are sent: docs/integrations.md
webhook:
  url: https://events.pagerduty.com/v2/enqueue
  preset: pagerduty # leave it and routingKey out for faultline's own JSON
  routingKey: ${PAGERDUTY_KEY}
  headers: { X-Team: shop }

# Where a verdict's evidence opens: docs/integrations.md
links:
  trace: https://jaeger.example.com/trace/{traceId}
  metrics: https://grafana.example.com/d/services?var-service={service}&from={from}&to={to}
  logs: https://grafana.example.com/d/logs?var-service={service}&from={from}&to={to}
  deployments: https://deploys.example.com/{service}

# Shown with a verdict that names the service: docs/diagnosis.md
services:
  catalog:
    owner: Team Shelf
    runbook: https://wiki.example.com/runbooks/catalog

# docs/exceptions.md
exceptions:
  symbols: [/srv/symbols]
  jira:
    url: https://example.atlassian.net
    project: SHOP
    issueType: Bug # default
    email: bot@example.com # Jira Cloud; leave it out for a Data Center access token
    token: ${JIRA_TOKEN}
    rule: # leave it out to file tickets only when asked
      threshold: 10 # default
      dailyCap: 5 # default
      errorLines: false # default

# What one query from Slack may use: docs/sql.md
sql:
  seconds: 20 # default
  megabytes: 1024 # default

# Live telemetry: docs/recording.md
recorder:
  enabled: true # default
  keep: 7d # default
  size: 10GB # default
  calm: 2m # default: how long an outage must have been over before its thread says so
  limits:
    body: 16MiB # default
    unpacked: 32MiB # default
    rate: 64MiB # default, a second for each token
    queue: 32MiB # default
    series: 500000 # default
  tokens: # with none, only programs on this machine can send or read
    - name: shop
      token: ${SHOP_TOKEN}
      scopes: [traces, metrics, logs]
      services: [cart, checkout]
      rate: 8MiB
  listen: # a port with intake and nothing else, for other machines
    host: 0.0.0.0
    port: 4318
    tls: { cert: /etc/faultline/cert.pem, key: /etc/faultline/key.pem, clientCa: /etc/faultline/clients.pem }
  plaintext: false # default; true only behind a proxy that ends TLS
  kafka:
    brokers: [localhost:9092]
    group: faultline # default
    topics: { otlp_spans: traces }
    tls: true
    sasl: { mechanism: scram-sha-512, username: faultline, password: "${KAFKA_PASSWORD}" }
  pollers: # each also takes name, token, username, password and headers, as a source does
    - url: http://localhost:8081/metrics
      service: cart
      every: 15s # default
      timeout: 10s # default
      include: ["jvm.*"]
      exclude: ["*.uptime"]
