# docker compose up
#
#   ASPRL_ENV          the task (default: MiniGrid-DoorKey-8x8-v0)
#   ASPRL_ABSTRACTION  the service's default program, which the agent then uses (default: the best for the task)
#   ASPRL_OPTIONS      further options for `asprl train`, such as "--seeds 20"
#   ASPRL_USER         the owner of ./runs, as UID:GID (default: 1000:1000)
#
# The agent exits when it has learnt. The servers stay up for queries and for other agents.
name: asprl

x-service: &service
  image: asprl:local
  pull_policy: never
  init: true
  user: "${ASPRL_USER:-1000:1000}"

x-health: &health
  interval: 2s
  timeout: 5s
  retries: 15

services:
  environment:
    <<: *service
    build: .
    pull_policy: build
    command: serve environment --bind tcp://0.0.0.0:5555 --private-network --abstraction-at tcp://abstraction:5556
    ports: ["127.0.0.1:5555:5555"]
    restart: unless-stopped
    healthcheck:
      <<: *health
      test: [CMD, asprl, ping, "tcp://127.0.0.1:5555"]

  abstraction:
    <<: *service
    command: serve abstraction ${ASPRL_ABSTRACTION:-} --bind tcp://0.0.0.0:5556 --private-network
    ports: ["127.0.0.1:5556:5556"]
    restart: unless-stopped
    healthcheck:
      <<: *health
      test: [CMD, asprl, ping, "tcp://127.0.0.1:5556"]

  # More of them: docker compose up --scale worker=4
  worker:
    <<: *service
    command: serve worker --connect tcp://abstraction:5556
    restart: unless-stopped
    depends_on:
      abstraction: { condition: service_started }

  agent:
    <<: *service
    command: >-
      train ${ASPRL_ENV:-MiniGrid-DoorKey-8x8-v0} ${ASPRL_OPTIONS:-}
      --environment-at tcp://environment:5555 --abstraction-at tcp://abstraction:5556 --wait 60
    volumes: ["./runs:/work/runs"]
    depends_on:
      environment: { condition: service_healthy }
      abstraction: { condition: service_healthy }
