# geomcp on one machine: every role in one process, one NATS and one Postgres.
# docs/deploying.md has the commands, among them the one that writes the secrets to .env.
name: geomcp

x-geomcp: &geomcp
  image: geomcp:compose
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    GEOMCP_DATABASE__URL: postgres://geomcp:${POSTGRES_PASSWORD:?set it in .env}@postgres/geomcp
    GEOMCP_NATS__URL: nats://geomcp:${NATS_PASSWORD:?set it in .env}@nats
    GEOMCP_CONTROL__OPERATOR_TOKEN: ${OPERATOR_TOKEN:?set it in .env}
    GEOMCP_CONTROL__SERVICE_TOKEN: ${SERVICE_TOKEN:?set it in .env}
    GEOMCP_METRICS_LISTEN: 0.0.0.0:9090
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}

services:
  migrate:
    <<: *geomcp
    build: .
    pull_policy: build
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}

  geomcp:
    <<: *geomcp
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    # Imports wait here, and may be larger than memory.
    volumes: [/tmp]
    stop_grace_period: 50s
    depends_on:
      migrate: {condition: service_completed_successfully}
      nats: {condition: service_started}

  nats:
    image: nats:2.14-alpine
    restart: unless-stopped
    command: [--config, /etc/nats/geomcp.conf]
    environment:
      # NATS parses a variable's value, and would take a leading digit for a number.
      QUOTED_PASSWORD: '"${NATS_PASSWORD}"'
    configs: [{source: nats, target: /etc/nats/geomcp.conf}]
    volumes: ["nats:/data"]

  postgres:
    image: postgres:17-bookworm
    restart: unless-stopped
    command: [postgres, --shared_buffers=512MB, --max_wal_size=4GB]
    shm_size: 1gb
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256 --locale=C.UTF-8 --data-checksums
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --quiet]
      interval: 2s
      retries: 60
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./helm/files/postgres-init.sql:/docker-entrypoint-initdb.d/init.sql:ro

configs:
  nats:
    content: |
      authorization { user: geomcp, password: $$QUOTED_PASSWORD }
      jetstream { store_dir: /data, sync_interval: always }

volumes:
  nats:
  postgres:
