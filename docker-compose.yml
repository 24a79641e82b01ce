# Redis, workers and Flower. docs/deployment.md tells how to make the two passwords.
name: rwt

x-rwt: &rwt
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # it rotates, and the default doesn't

x-cluster: &cluster
  RWT_REDIS_URL: redis://:${REDIS_PASSWORD:?see docs/deployment.md}@redis:6379/0

services:
  redis:
    image: redis:8
    user: redis
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/deployment.md}
    # The password goes in through stdin, and so stays out of the process list.
    entrypoint:
      - sh
      - -c
      - |
        exec redis-server - "$$@" <<END
        requirepass "$$REDISCLI_AUTH"
        END
      - redis-server
    command: >-
      --bind 0.0.0.0 --port 6379 --appendonly yes --save ""
      --maxmemory ${REDIS_MAXMEMORY:-4gb} --maxmemory-policy noeviction
    ports: ["127.0.0.1:${REDIS_PORT:-6379}:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      start_period: 5m # to read a large append-only file

  worker:
    <<: *rwt
    command: [rwt, worker]
    environment: *cluster
    env_file: [{ path: worker.env, required: false }]
    volumes: ["shards:/var/cache/rwt/shards"]
    depends_on:
      redis: { condition: service_healthy }
    stop_grace_period: 1m
    healthcheck:
      test: [CMD, rwt, doctor, --local]
      interval: 30s
      start_period: 5m

  flower:
    <<: *rwt
    command: [rwt, flower]
    environment:
      <<: *cluster
      FLOWER_ADDRESS: 0.0.0.0
      FLOWER_PORT: "5555"
      FLOWER_BASIC_AUTH: rwt:${FLOWER_PASSWORD:?see docs/deployment.md}
    ports: ["127.0.0.1:${FLOWER_PORT:-5555}:5555"]
    depends_on:
      redis: { condition: service_healthy }

volumes:
  redis:
  shards:
