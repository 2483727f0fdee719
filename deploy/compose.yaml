# The large set-up: two bots and two workers on Valkey and PostgreSQL. See docs/installing.md.
name: faultline

x-faultline: &faultline
  build: ..
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    REDIS_URL: redis://:${QUEUE_PASSWORD:?Set it in deploy/.env}@queue:6379
    DATABASE_URL: postgres://faultline:${STORE_PASSWORD:?Set it in deploy/.env}@store/faultline
    FAULTLINE_CONFIG: /etc/faultline.yaml
  volumes:
    - data:/data
    - { type: bind, source: ./faultline.yaml, target: /etc/faultline.yaml, read_only: true }
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    queue: { condition: service_healthy }
    store: { condition: service_healthy }

services:
  bot:
    <<: *faultline
    command: [serve, --no-worker]
    deploy: { replicas: 2 }
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:3000/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
      interval: 15s
      start_period: 30s

  worker:
    <<: *faultline
    command: [worker]
    deploy: { replicas: 2 }

  queue:
    image: valkey/valkey:8
    restart: unless-stopped
    # Every job is a copy of a row in the store, so nothing is saved.
    command: [valkey-server, --requirepass, "${QUEUE_PASSWORD}", --maxmemory-policy, noeviction, --save, ""]
    environment:
      REDISCLI_AUTH: ${QUEUE_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
      interval: 5s

  store:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: faultline
      POSTGRES_PASSWORD: ${STORE_PASSWORD}
    volumes:
      - store:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that creates the database answers on the socket and then stops.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, faultline]
      interval: 5s
      start_period: 30s

volumes:
  data:
  store:
