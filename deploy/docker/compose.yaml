# Varco with PostgreSQL and Redis. Put POSTGRES_PASSWORD in .env beside this file, then:
#   docker compose run --rm varco init
#   docker compose up --detach
name: varco

services:
  varco:
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    init: true
    restart: unless-stopped
    # A send may take 120 s, and one that is cut short leaves its invoice uncertain.
    stop_grace_period: 200s
    environment:
      VARCO_DATABASE_URL: postgresql://varco@postgres/varco
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      VARCO_REDIS_URL: redis://redis:6379/0
    ports:
      # Plain HTTP, for a proxy on this machine. With SdICoop, publish the callback's port too.
      - 127.0.0.1:8000:8000
    volumes:
      - varco:/var/lib/varco
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_started}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: varco
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, varco]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only wake-ups, so it needs no disk.
    command: [redis-server, --save, ""]

volumes:
  varco:
  postgres:
