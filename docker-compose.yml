# docker compose up
#
#   ASPRL_ENV          the task: a built-in, a file, a folder of PDDL or RDDL problems or module:Class
#                      (default: MiniGrid-DoorKey-8x8-v0)
#   ASPRL_PARAMETERS   its parameters, such as "--set domain=ferry.pddl"
#   ASPRL_ABSTRACTION  a built-in, a file or none (default: the best for the task)
#   ASPRL_OPTIONS      further options for `asprl train`, such as "--seeds 20"
#   ASPRL_FILES        the folder that holds your files and gets runs/ (default: this one). Name files relative to it.
#   ASPRL_USER         the owner of that folder, as UID:GID (default: 1000:1000)
#
# The agent exits when it has learnt, and if restarted before that, goes on with its run.
# The servers stay up for queries and for other agents.
name: asprl

x-service: &service
  image: asprl:local
  pull_policy: never
  init: true
  user: "${ASPRL_USER:-1000:1000}"

x-health: &health
  interval: 2s
  timeout: 5s
  retries: 30

x-files: &files
  type: bind
  source: "${ASPRL_FILES:-.}"
  target: /work
  read_only: true

# The service takes only workers that know its secret, which it keeps in this volume.
x-state: &state
  XDG_STATE_HOME: "/state/${ASPRL_USER:-1000:1000}"

services:
  # Every other service depends on this one, so the image is built whichever is started.
  abstraction:
    <<: *service
    build: .
    pull_policy: build
    command: >-
      serve abstraction ${ASPRL_ABSTRACTION:+"${ASPRL_ABSTRACTION}"}
      --bind tcp://0.0.0.0:5556 --private-network
    environment: *state
    volumes: [*files, "state:/state"]
    ports: ["127.0.0.1:5556:5556"]
    restart: unless-stopped
    healthcheck:
      <<: *health
      test: [CMD, asprl, ping, "tcp://127.0.0.1:5556"]

  environment:
    <<: *service
    command: >-
      serve environment "${ASPRL_ENV:-MiniGrid-DoorKey-8x8-v0}" ${ASPRL_PARAMETERS:-}
      --bind tcp://0.0.0.0:5555 --private-network --abstraction-at tcp://abstraction:5556 --wait 60
    volumes: [*files]
    ports: ["127.0.0.1:5555:5555"]
    restart: unless-stopped
    healthcheck:
      <<: *health
      test: [CMD, asprl, ping, "tcp://127.0.0.1:5555"]
    depends_on:
      abstraction: { condition: service_started }

  # More of them: docker compose up --scale worker=4
  worker:
    <<: *service
    command: serve worker --connect tcp://abstraction:5556
    environment: *state
    volumes: ["state:/state"]
    restart: unless-stopped
    depends_on:
      abstraction: { condition: service_started }

  agent:
    <<: *service
    command: >-
      train "${ASPRL_ENV:-MiniGrid-DoorKey-8x8-v0}" ${ASPRL_PARAMETERS:-}
      ${ASPRL_ABSTRACTION:+--abstraction "${ASPRL_ABSTRACTION}"} ${ASPRL_OPTIONS:-} --resume
      --environment-at tcp://environment:5555 --abstraction-at tcp://abstraction:5556 --wait 60
    volumes:
      - { <<: *files, read_only: false }
    depends_on:
      environment: { condition: service_healthy }
      abstraction: { condition: service_healthy }

volumes:
  state:
