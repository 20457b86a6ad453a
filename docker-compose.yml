# `docker compose up`, then open http://127.0.0.1:8080. QUEUEBANK_PORT picks another port. See docs/operating.md.

x-postgres: &postgres
  image: postgres:17-alpine
  restart: unless-stopped
  networks: [inner]
  healthcheck:
    # Over TCP, because the image answers on its Unix socket while it is still setting up.
    test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=queuebank", "--dbname=postgres"]
    interval: 2s
    retries: 60

x-postgres-environment: &postgres-environment
  POSTGRES_USER: queuebank
  POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-queuebank}

x-environment: &environment
  QUEUEBANK_HOST: 0.0.0.0
  QUEUEBANK_REDIS_URL: redis://redis:6379
  # Made up at the first start. Nodes and their keepers refuse every request without it.
  QUEUEBANK_TOKEN_FILE: /app/secrets/token
  # Apart from the URLs, so that it may hold any character.
  PGPASSWORD: ${POSTGRES_PASSWORD:-queuebank}

x-queuebank: &queuebank # Built once, by bank-a.
  image: queuebank:local
  pull_policy: never
  init: true
  restart: unless-stopped
  volumes: ["secrets:/app/secrets"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# Succeeds if the path $2 on the local port $1 answers 200. The image has neither curl nor wget, and starting Node for
# every check would keep an idle network busy, so bash makes the request itself.
x-http-check: &http-check |
  exec 3<>"/dev/tcp/127.0.0.1/$$1"
  printf 'GET %s HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n' "$$2" "$$(<"$$QUEUEBANK_TOKEN_FILE")" >&3
  read -r version status reason <&3
  test "$$status" = 200

x-node: &node
  <<: *queuebank
  networks: [inner]
  healthcheck:
    test: ["CMD", "bash", "-ec", *http-check, "check", "7001", "/health"]
    interval: 3s
    start_period: 60s

x-node-environment: &node-environment
  <<: *environment
  QUEUEBANK_PORT: "7000"
  QUEUEBANK_KEEPER_PORT: "7001"

services:
  console:
    <<: *queuebank
    command: [queuebank, container, console, --demo, --published-on-loopback]
    # To publish this anywhere else, remove --published-on-loopback above.
    ports: ["127.0.0.1:${QUEUEBANK_PORT:-8080}:${QUEUEBANK_PORT:-8080}"]
    networks: [inner, outer]
    environment:
      <<: *environment
      QUEUEBANK_PORT: ${QUEUEBANK_PORT:-8080}
      # For `docker compose exec console queuebank status` and the like.
      QUEUEBANK_URL: http://127.0.0.1:${QUEUEBANK_PORT:-8080}
      QUEUEBANK_KEEPER_URL_A: http://bank-a:7001
      QUEUEBANK_KEEPER_URL_B: http://bank-b:7001
      QUEUEBANK_KEEPER_URL_C: http://bank-c:7001
      QUEUEBANK_KEEPER_URL_ATM1: http://atm1:7001
      QUEUEBANK_KEEPER_URL_ATM2: http://atm2:7001
      QUEUEBANK_DATABASE_URL_A: postgres://queuebank@postgres-a:5432/queuebank_a
      QUEUEBANK_DATABASE_URL_B: postgres://queuebank@postgres-b:5432/queuebank_b
      QUEUEBANK_DATABASE_URL_C: postgres://queuebank@postgres-c:5432/queuebank_c
      QUEUEBANK_DATABASE_URL_ATM1: postgres://queuebank@postgres-atm1:5432/queuebank_atm1
      QUEUEBANK_DATABASE_URL_ATM2: postgres://queuebank@postgres-atm2:5432/queuebank_atm2
    healthcheck:
      # Its own health. /health would be that of the whole network.
      test: ["CMD", "bash", "-ec", *http-check, "check", "${QUEUEBANK_PORT:-8080}", "/"]
      interval: 5s
      start_period: 60s
    # For the order alone. Nothing waits for another's health, so one sick container keeps no other from starting.
    depends_on: [bank-a, bank-b, bank-c, atm1, atm2, redis]

  bank-a:
    <<: *node
    build: { context: ., dockerfile: infra/Dockerfile }
    pull_policy: build
    command: [queuebank, container, node, A]
    environment:
      <<: *node-environment
      QUEUEBANK_DATABASE_URL_A: postgres://queuebank@postgres-a:5432/queuebank_a
    depends_on: [postgres-a]

  bank-b:
    <<: *node
    command: [queuebank, container, node, B]
    environment:
      <<: *node-environment
      QUEUEBANK_DATABASE_URL_B: postgres://queuebank@postgres-b:5432/queuebank_b
    depends_on: [postgres-b]

  bank-c:
    <<: *node
    command: [queuebank, container, node, C]
    environment:
      <<: *node-environment
      QUEUEBANK_DATABASE_URL_C: postgres://queuebank@postgres-c:5432/queuebank_c
    depends_on: [postgres-c]

  atm1:
    <<: *node
    command: [queuebank, container, node, ATM1]
    environment:
      <<: *node-environment
      QUEUEBANK_DATABASE_URL_ATM1: postgres://queuebank@postgres-atm1:5432/queuebank_atm1
    depends_on: [postgres-atm1]

  atm2:
    <<: *node
    command: [queuebank, container, node, ATM2]
    environment:
      <<: *node-environment
      QUEUEBANK_DATABASE_URL_ATM2: postgres://queuebank@postgres-atm2:5432/queuebank_atm2
    depends_on: [postgres-atm2]

  postgres-a:
    <<: *postgres
    environment: { <<: *postgres-environment, POSTGRES_DB: queuebank_a }
    volumes: ["postgres-a:/var/lib/postgresql/data"]

  postgres-b:
    <<: *postgres
    environment: { <<: *postgres-environment, POSTGRES_DB: queuebank_b }
    volumes: ["postgres-b:/var/lib/postgresql/data"]

  postgres-c:
    <<: *postgres
    environment: { <<: *postgres-environment, POSTGRES_DB: queuebank_c }
    volumes: ["postgres-c:/var/lib/postgresql/data"]

  postgres-atm1:
    <<: *postgres
    environment: { <<: *postgres-environment, POSTGRES_DB: queuebank_atm1 }
    volumes: ["postgres-atm1:/var/lib/postgresql/data"]

  postgres-atm2:
    <<: *postgres
    environment: { <<: *postgres-environment, POSTGRES_DB: queuebank_atm2 }
    volumes: ["postgres-atm2:/var/lib/postgresql/data"]

  redis:
    image: redis:7-alpine
    # Nothing is saved: senders resend from their outboxes whatever the broker forgets.
    command: [redis-server, --save, "", --appendonly, "no", --maxmemory-policy, noeviction]
    restart: unless-stopped
    networks: [inner]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 2s
      retries: 60

networks:
  # No way in or out. Only the console is on both.
  inner: { internal: true }
  outer: {}

volumes:
  secrets: {}
  postgres-a: {}
  postgres-b: {}
  postgres-c: {}
  postgres-atm1: {}
  postgres-atm2: {}
