# docs/deployment.md explains each of these. Variables go in .env or in the environment.
#   docker compose up --detach                                  Tembory on 127.0.0.1:8000
#   docker compose --profile https up --detach                  with Caddy, for the address in TEMBORY_URL
#   docker compose --profile https --profile n8n up --detach    and an n8n, for the address in N8N_URL
name: tembory

services:
  tembory:
    build: .
    restart: unless-stopped
    env_file:
      - path: .env
        required: false
    environment:
      TEMBORY_URL: ${TEMBORY_URL:-http://localhost:8000}
      # Setting POSTGRES_PASSWORD chooses the PostgreSQL below over the embedded store.
      TEMBORY_DATABASE_URL: ${TEMBORY_DATABASE_URL:-${POSTGRES_PASSWORD:+postgresql://tembory:${POSTGRES_PASSWORD}@postgres/tembory}}
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
    stop_grace_period: 30s
    depends_on:
      postgres:
        condition: service_healthy
        required: false

  caddy:
    image: caddy:2
    profiles: [https]
    restart: unless-stopped
    environment:
      TEMBORY_URL: ${TEMBORY_URL:-http://localhost}
      N8N_URL: ${N8N_URL:-http://n8n.localhost}
    ports:
      - 80:80
      - 443:443
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data

  # Its workflows reach the server at http://tembory:8000.
  n8n:
    image: n8nio/n8n:2.41.1
    profiles: [n8n]
    restart: unless-stopped
    environment:
      WEBHOOK_URL: ${N8N_URL:-http://localhost:5678}
      N8N_PROXY_HOPS: ${N8N_URL:+1}
    ports:
      - 127.0.0.1:5678:5678
    volumes:
      - n8n:/home/node/.n8n

  postgres:
    image: postgres:17
    profiles: [postgres]
    restart: unless-stopped
    environment:
      POSTGRES_USER: tembory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tembory]
      interval: 3s
      retries: 20

volumes:
  data:
  caddy:
  n8n:
  postgres:
