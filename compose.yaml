# Put POSTGRES_PASSWORD=<letters and digits> and any TEMBORY_* variables in .env, then: docker compose up --detach
# With n8n beside it: docker compose --profile n8n up --detach
name: tembory

x-tembory: &tembory
  build: .
  restart: unless-stopped
  env_file: .env
  environment:
    TEMBORY_DATABASE_URL: postgresql://tembory:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/tembory
    TEMBORY_BROKER_URL: redis://redis/0
    TEMBORY_URL: ${TEMBORY_URL:-http://localhost:8000}
  # The server and the worker share the generated secret through this volume.
  volumes:
    - data:/data
  stop_grace_period: 30s
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  tembory:
    <<: *tembory
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *tembory
    command: [worker, --beat]
    healthcheck:
      disable: true

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tembory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tembory]
      interval: 3s
      retries: 20

  # It holds only nudges and rate counts, so it needs no disk.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s
      retries: 20

  # Its workflows reach the server at http://tembory:8000.
  n8n:
    image: n8nio/n8n:2.41.1
    profiles: [n8n]
    restart: unless-stopped
    ports:
      - 127.0.0.1:5678:5678
    volumes:
      - n8n:/home/node/.n8n

volumes:
  data:
  postgres:
  n8n:
