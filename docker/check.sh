#!/bin/bash
# Checks the image where there is no Docker engine. Builds it with buildah on a debootstrap base, starts the
# services of the compose files in network namespaces, and runs word count: without Kerberos, and then with it.
# Needs Debian, root, Go, buildah, debootstrap, jq, iproute2 and Docker Compose. With an argument, it keeps the
# images in that directory and uses those that are there.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d /var/tmp/bobbin-docker.XXXXXX)
store=${1:-$work/store}
net=bobbin-docker-$$
read -ra compose <<<"${COMPOSE:-docker compose}"
builder=(buildah --root "$store" --runroot "$work/run" --storage-driver vfs)
export BUILDAH_ISOLATION=chroot

b() { "${builder[@]}" "$@"; }
has_image() { b inspect --type image "$1" >/dev/null 2>&1; }

# The stand-ins for Docker Hub's two images trust the same certificates as this machine.
build_bases() {
  local container root
  container=$(b from scratch)
  root=$(b mount "$container")
  debootstrap --variant=minbase bookworm "$root" >"$work/debootstrap.log"
  rm -rf "$root"/var/cache/apt/archives/*.deb
  mkdir -p "$root/usr/local/share/ca-certificates"
  cp -r /usr/local/share/ca-certificates/. "$root/usr/local/share/ca-certificates"
  b commit -q "$container" base
  cp -a "$(go env GOROOT)/." "$root/usr/local/go"
  install -D /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/ca-certificates.crt"
  b config --env PATH=/usr/local/go/bin:/usr/bin:/bin "$container"
  b commit -q --rm "$container" go
}

build_image() {
  has_image go || build_bases
  mkdir -p ~/.m2
  b build -f docker/Dockerfile --ignorefile docker/Dockerfile.dockerignore -t bobbin-hadoop --format docker \
    --build-arg BASE_IMAGE=localhost/base --build-arg GO_IMAGE=localhost/go \
    -v "$(go env GOMODCACHE):/root/go/pkg/mod" -v "$(go env GOCACHE):/root/.cache/go-build" -v ~/.m2:/root/.m2 .
}

# service NAME FILTER reads a part of a service's definition.
service() { jq -r ".services.$1 | $2" "$work/compose.json"; }

# on NAME [OPTION...] -- COMMAND... runs a command in a service's container.
on() {
  local options
  mapfile -t options < <(service "$1" '"--hostname=\(.hostname)", (.environment // {} | to_entries[] | "--env=\(.key)=\(.value)"),
    (.volumes // [] | .[] | "--volume='"$work"'/volumes/\(.source):\(.target)")')
  nsenter --net="/run/netns/$net-$1" "${builder[@]}" run "${options[@]}" --network host --no-hosts \
    -v "$work/hosts:/etc/hosts" -v "$work/resolv.conf:/etc/resolv.conf" "${@:2}"
}

add_namespace() {
  ip netns add "$1"
  namespaces+=("$1")
}

connect() {
  add_namespace "$net-$1"
  ip -n "$net" link add "to-$1" type veth peer name eth0 netns "$net-$1"
  ip -n "$net" link set "to-$1" master switch up
  ip -n "$net-$1" address add "$2/24" dev eth0
  ip -n "$net-$1" link set eth0 up
  ip -n "$net-$1" link set lo up
  echo "$2 $(service "$1" .hostname)" >>"$work/hosts"
}

up() {
  local name services command n=10
  "${compose[@]}" "$@" config --format json >"$work/compose.json"
  mapfile -t services < <(jq -r '.services | keys[]' "$work/compose.json")
  jq -r '.volumes // {} | keys[]' "$work/compose.json" | xargs -I{} mkdir -p "$work/volumes/{}"
  echo '127.0.0.1 localhost' >"$work/hosts"
  echo 'nameserver 127.0.0.1' >"$work/resolv.conf"
  add_namespace "$net"
  ip -n "$net" link add switch up type bridge
  for name in "${services[@]}"; do connect "$name" "10.89.0.$((n++))"; done
  for name in "${services[@]}"; do
    b from -q --pull-never --name "$name" "$(service "$name" .image)" >/dev/null
    mapfile -t command < <(service "$name" '.command[]')
    on "$name" "$name" -- "${command[@]}" >"$work/$name.log" 2>&1 &
  done
  mapfile -t command < <(service client '.healthcheck.test[1:][]')
  for _ in {1..200}; do
    on client client -- "${command[@]}" 2>/dev/null && return
    sleep 4
  done
  tail -n 30 "$work"/*.log
  on client --user alice client -- bobbin doctor
  return 1
}

down() {
  local name
  for name in "${namespaces[@]}"; do
    ip netns pids "$name" | xargs -r kill -KILL 2>/dev/null || true
    ip netns delete "$name"
  done
  wait 2>/dev/null
  namespaces=()
  b rm --all >/dev/null
}

count_words() {
  on client --user alice client -- bash -euc '
    bobbin doctor --timeout 5m
    echo "to be or not to be" | hdfs dfs -put - in
    wordcount in out
    diff <(bobbin text "out/part-*") <(printf "%s\t%s\n" be 2 not 1 or 1 to 2)'
}

namespaces=()
trap 'down; rm -rf "$work"' EXIT
has_image bobbin-hadoop || build_image
up -f docker/compose.yaml
count_words
down
up -f docker/compose.yaml -f docker/compose.kerberos.yaml
count_words
on client --user alice --env KRB5CCNAME=/nowhere client -- bash -c '! bobbin list'
echo "word count is right with and without Kerberos"
