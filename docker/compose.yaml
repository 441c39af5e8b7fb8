# See docs/docker.md. A container's name and its network's make the name that its address maps back to,
# which Hadoop and Kerberos need to be its host name.
name: bobbin

x-host: &host
  image: bobbin-hadoop
  pull_policy: never
  init: true

services:
  master:
    <<: *host
    build:
      context: ..
      dockerfile: docker/Dockerfile
    container_name: hadoop-master
    hostname: hadoop-master.bobbin.test
    command: [start, master]
    ports:
      - 127.0.0.1:8088:8088 # the ResourceManager, and through it each job's page
      - 127.0.0.1:19888:19888 # the history server
  worker1:
    <<: *host
    container_name: hadoop-worker1
    hostname: hadoop-worker1.bobbin.test
    command: [start, worker]
  worker2:
    <<: *host
    container_name: hadoop-worker2
    hostname: hadoop-worker2.bobbin.test
    command: [start, worker]
  client:
    <<: *host
    container_name: hadoop-client
    hostname: hadoop-client.bobbin.test
    command: [start, client]
    healthcheck:
      test: [CMD, test, -e, /run/ready]
      interval: 2s
      retries: 150

networks:
  default:
    name: bobbin.test
