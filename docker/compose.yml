# Beside a running `datahub docker quickstart`:
#   PG_URL=postgresql://user:password@host/shop docker compose -f docker/compose.yml up --build
# `trust` scores and tags every dataset in the catalog. `claims` reverts what CLAIMS_AGENTS write, if
# it is false. To leave both out, run `up --build freshness`.
name: datahub-freshness

x-service: &service
  image: datahub-freshness-action
  tmpfs: [/tmp]
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  networks: [datahub]
  # For the variables that your own pipeline files name. Compose fills in those below from the same
  # file. With any other, `environment` would silently override its `FRESHNESS_DRY_RUN=true`.
  env_file: [{path: .env, required: false}]

x-datahub: &datahub
  DATAHUB_GMS_URL: http://datahub-gms:8080
  KAFKA_BOOTSTRAP_SERVER: broker:29092
  SCHEMA_REGISTRY_URL: http://datahub-gms:8080/schema-registry/api/
  # Or `.env` would give each service the secrets of the others.
  FRESHNESS_TOKEN: ""
  TRUST_TOKEN: ""
  CLAIMS_TOKEN: ""
  CONSOLE_SECRET: ""

services:
  freshness:
    <<: *service
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        EXTRAS: ${EXTRAS:-}
        MCP_SERVER: ${MCP_SERVER:-}
    environment:
      <<: *datahub
      DATAHUB_GMS_TOKEN: &monitors-token ${FRESHNESS_TOKEN:-${DATAHUB_GMS_TOKEN:-}}
      PG_URL: ${PG_URL:-}
      FRESHNESS_DRY_RUN: ${FRESHNESS_DRY_RUN:-false}
    volumes:
      - ${FRESHNESS_CONFIG:-../configs/freshness.minimal.yml}:/etc/freshness/freshness.yml:ro
      - state:/var/lib/freshness
    ports: ["127.0.0.1:9464:9464"]
    healthcheck: &ready
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/readyz')"]
      start_period: 1m
    stop_grace_period: 2m

  trust:
    <<: *service
    # `freshness` builds the image.
    pull_policy: never
    command: [datahub-actions, actions, -c, /etc/freshness/trust.yml]
    environment:
      <<: *datahub
      DATAHUB_GMS_TOKEN: ${TRUST_TOKEN:-${DATAHUB_GMS_TOKEN:-}}
      TRUST_HISTORY_URL: ${TRUST_HISTORY_URL:-sqlite:////var/lib/freshness/trust.history.db}
      TRUST_LISTEN: 0.0.0.0:9464
      TRUST_DRY_RUN: ${TRUST_DRY_RUN:-false}
    volumes:
      - ${TRUST_CONFIG:-../configs/trust.yml}:/etc/freshness/trust.yml:ro
      - history:/var/lib/freshness
    ports: ["127.0.0.1:9465:9464"]
    healthcheck: *ready
    stop_grace_period: 2m

  # Sign in with a DataHub token. If DataHub has no authentication, set CONSOLE_SECRET instead.
  console:
    <<: *service
    pull_policy: never
    # Docker can forward a port only if the server listens on 0.0.0.0. On that address, the
    # server checks the Host header only if `--allow-host` is given.
    command: [datahub-freshness, serve, -c, /etc/freshness/freshness.yml,
              -c, /etc/freshness/trust.yml, -c, /etc/freshness/claims.yml,
              --host, 0.0.0.0, --allow-host, localhost]
    environment:
      <<: *datahub
      # It mutes and acknowledges in the monitor's documents.
      DATAHUB_GMS_TOKEN: *monitors-token
      FRESHNESS_DRY_RUN: ${FRESHNESS_DRY_RUN:-false}
      CLAIMS_DRY_RUN: ${CLAIMS_DRY_RUN:-false}
      DATAHUB_FRESHNESS_CONSOLE_SECRET: ${CONSOLE_SECRET:-}
      CLAIMS_AGENTS: ${CLAIMS_AGENTS:-}
      TRUST_HISTORY_URL: ${TRUST_HISTORY_URL:-sqlite:////var/lib/trust/trust.history.db}
      CLAIMS_HISTORY_URL: ${CLAIMS_HISTORY_URL:-sqlite:////var/lib/claims/claims.history.db}
    volumes:
      - ${FRESHNESS_CONFIG:-../configs/freshness.minimal.yml}:/etc/freshness/freshness.yml:ro
      - ${TRUST_CONFIG:-../configs/trust.yml}:/etc/freshness/trust.yml:ro
      - ${CLAIMS_CONFIG:-../configs/claims.yml}:/etc/freshness/claims.yml:ro
      - state:/var/lib/freshness
      - history:/var/lib/trust
      - ledger:/var/lib/claims
    ports: ["127.0.0.1:8765:8765"]
    # Their containers give the volumes their owner.
    depends_on: [freshness, trust, claims]

  # In an image built with MCP_SERVER=0.8.0, an agent starts the proxy here, beside the ledger:
  #   docker compose -f docker/compose.yml exec -T claims \
  #     datahub-freshness claims proxy -c /etc/freshness/claims.yml --agent urn:li:corpuser:docbot
  claims:
    <<: *service
    pull_policy: never
    command: [datahub-actions, actions, -c, /etc/freshness/claims.yml]
    environment:
      <<: *datahub
      DATAHUB_GMS_TOKEN: ${CLAIMS_TOKEN:-${DATAHUB_GMS_TOKEN:-}}
      PG_URL: ${PG_URL:-}
      CLAIMS_AGENTS: ${CLAIMS_AGENTS:-}
      CLAIMS_HISTORY_URL: ${CLAIMS_HISTORY_URL:-sqlite:////var/lib/freshness/claims.history.db}
      CLAIMS_LISTEN: 0.0.0.0:9464
      CLAIMS_DRY_RUN: ${CLAIMS_DRY_RUN:-false}
    volumes:
      - ${CLAIMS_CONFIG:-../configs/claims.yml}:/etc/freshness/claims.yml:ro
      - ${FRESHNESS_CONFIG:-../configs/freshness.minimal.yml}:/etc/freshness/freshness.yml:ro
      - ledger:/var/lib/freshness
    ports: ["127.0.0.1:9466:9464"]
    healthcheck: *ready
    stop_grace_period: 2m

networks:
  datahub:
    name: datahub_network
    external: true

volumes:
  state:
  history:
  ledger:
