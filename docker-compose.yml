# A production site. Copy deploy/env.example to .env and fill it in; docs/operations.md has the steps.
name: icuweb

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  logging:
    driver: local

x-checked: &checked
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 2m

x-icuweb: &icuweb
  <<: *confined
  build: .
  user: "10001:10001"
  init: true
  env_file: .env
  environment:
    DATABASE_URL: postgres://icuweb:${DATABASE_PASSWORD:?set it in .env}@postgres:5432/icuweb
    ICUWEB_BROKER_URL: redis://:${BROKER_PASSWORD:?set it in .env}@valkey:6379/0
    ICUWEB_HOST_NAME: ${ICUWEB_HOST_NAME:?set it in .env}
    ICUWEB_SECRET_KEY: ${ICUWEB_SECRET_KEY:?set it in .env}
    ICUWEB_TIME_ZONE: ${ICUWEB_TIME_ZONE:?set it in .env}
    ICUWEB_HOME: /var/lib/icuweb
    NUMBA_CACHE_DIR: /tmp/numba
    PROMETHEUS_MULTIPROC_DIR: /tmp/metrics
  volumes:
    # Uploads, which the web server writes and the jobs worker reads, and the list of erased patients.
    - home:/var/lib/icuweb
    # On disk, not in memory: a large import sorts its rows here.
    - /tmp
  networks: [default, data]
  depends_on:
    migrate: {condition: service_completed_successfully}
    valkey: {condition: service_healthy}

x-background: &background
  <<: *icuweb
  healthcheck:
    <<: *checked
    test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]

services:
  proxy:
    <<: *confined
    image: nginx:1.28-alpine
    user: "101:101"
    command: [nginx, -e, stderr, -c, /etc/icuweb/nginx.conf]
    ports: ["${HTTPS_PORT:-443}:8443", "${HTTP_PORT:-80}:8080"]
    volumes:
      - ./deploy/proxy:/etc/icuweb:ro
      - ${TLS_FOLDER:?set it in .env}:/etc/tls:ro
    tmpfs: [/tmp]
    depends_on:
      web: {condition: service_started}
    healthcheck:
      <<: *checked
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/health/proxy"]

  web:
    <<: *icuweb
    command: [icuweb, run, web, --bind, "0.0.0.0:8000"]
    healthcheck:
      <<: *checked
      test:
        - CMD
        - python
        - -c
        - |
          from http.client import HTTPConnection
          web = HTTPConnection("127.0.0.1:8000")
          web.request("GET", "/health/ready")
          raise SystemExit(web.getresponse().status != 200)

  scoring:
    <<: *background
    command: [icuweb, run, scoring, --alive-file, /tmp/alive]
    scale: ${ICUWEB_SCORING_WORKERS:-1}

  jobs:
    <<: *background
    command: [icuweb, run, jobs, --alive-file, /tmp/alive]
    scale: ${JOBS_WORKERS:-1}
    # When the cores are all busy, the ward comes first. The others have 1024.
    cpu_shares: 256

  training:
    <<: *background
    command: [icuweb, run, training, --alive-file, /tmp/alive]
    scale: ${TRAINING_WORKERS:-1}
    cpu_shares: 64

  beat:
    <<: *background
    command: [icuweb, run, beat, --alive-file, /tmp/alive]

  migrate:
    <<: *icuweb
    command: [icuweb, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
      valkey: {condition: service_healthy}

  postgres:
    <<: *confined
    image: postgres:18
    user: postgres
    command:
      - postgres
      - --listen_addresses=0.0.0.0
      - --port=5432
      - --max_connections=400
      - --shared_buffers=${DATABASE_MEMORY:-1GB}
      - --max_wal_size=4GB
      - --jit=off
      # A vanished worker's locks are freed in half a minute, and its job goes to another.
      - --tcp_keepalives_idle=15
      - --tcp_keepalives_interval=5
      - --tcp_keepalives_count=3
      # Errors, failed statements and their details quote patients' data.
      - --log_min_messages=log
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
      - --log_parameter_max_length=0
    environment:
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql
      - ./deploy/database.sql:/docker-entrypoint-initdb.d/database.sql:ro
    tmpfs: [/tmp, "/var/run/postgresql:mode=1777"]
    shm_size: 512m
    stop_grace_period: 1m
    networks: [data]
    healthcheck:
      <<: *checked
      # By TCP, which is closed while the first start is still setting up.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=icuweb, --dbname=icuweb]

  valkey:
    <<: *confined
    image: valkey/valkey:9-alpine
    user: valkey
    # It keeps nothing on disk: all work is marked in the database, and a message only wakes a worker.
    command:
      - valkey-server
      - --bind
      - 0.0.0.0
      - --port
      - "6379"
      - --save
      - ""
      - --requirepass
      - ${BROKER_PASSWORD:?set it in .env}
    environment:
      REDISCLI_AUTH: ${BROKER_PASSWORD:?set it in .env}
    networks: [data]
    healthcheck:
      <<: *checked
      test: [CMD, valkey-cli, -e, -p, "6379", ping]

networks:
  # No way in or out, and the proxy is not on it.
  data:
    internal: true

volumes:
  database:
  home:
