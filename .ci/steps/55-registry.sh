# A plugin that oras pushed to a real registry is added by tag and by digest, with and without a login.
source .ci/lib.sh

apt_install docker-registry apache2-utils
conda_install oras oras

fixtures=$PWD/tests/fixtures
scratch=$(mktemp -d)
registries=()
trap 'kill "${registries[@]}"; rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch
unset DOCKER_CONFIG

# start_registry ADDRESS [CONFIG LINE]
start_registry() {
  cat >"$1.yml" <<YAML
version: 0.1
storage: {filesystem: {rootdirectory: $scratch/storage}}
http: {addr: "$1"}
${2:-}
YAML
  docker-registry serve "$1.yml" >"$1.log" 2>&1 &
  registries+=($!)
  curl --silent --output /dev/null --retry 60 --retry-delay 1 --retry-connrefused "http://$1/v2/"
}

# push FILE REFERENCE, as docs/adding-plugins.md has it.
push() {
  cp "$1" echo.wasm
  printf '{"created":"%s","architecture":"wasm","os":"wasip2","layerDigests":["sha256:%s"],"component":{}}' \
    "$(date -u +%FT%TZ)" "$(sha256sum echo.wasm | cut -d' ' -f1)" >config.json
  oras push --plain-http "$2" \
    --config config.json:application/vnd.wasm.config.v0+json echo.wasm:application/wasm >/dev/null
}

new_home() {
  CUBBY_HOME=$(mktemp -d -p "$scratch")
  export CUBBY_HOME
}

# installed FILE: those bytes are in the plugins folder, and they answer.
installed() {
  cmp "$1" "$CUBBY_HOME/plugins/echo.wasm"
  test "$("$CUBBY" call echo text=hello)" = hello
}

# refused MESSAGE SOURCE
refused() {
  new_home
  if "$CUBBY" add "$2" 2>refusal; then
    echo "added $2, which should have been refused" >&2
    exit 1
  fi
  cat refusal
  grep -qF "$1" refusal
  test ! -e "$CUBBY_HOME/plugins/echo.wasm"
}

# The second release differs by an empty custom section named "2".
first=$fixtures/echo.wasm
second=$scratch/second.wasm
{ cat "$first"; printf '\x00\x02\x012'; } >"$second"

open=127.0.0.1:$(free_port)
start_registry "$open"
push "$first" "$open/acme/echo:1"
digest=$(oras resolve --plain-http "$open/acme/echo:1")

echo "By tag, and updated when the tag moves"
new_home
"$CUBBY" add "oci://$open/acme/echo:1"
installed "$first"
push "$second" "$open/acme/echo:1"
"$CUBBY" update echo --yes
installed "$second"

echo "By digest, which stays put"
new_home
"$CUBBY" add "oci://$open/acme/echo@$digest"
"$CUBBY" update echo --yes
installed "$first"

echo "Pushed with no config"
new_home
oras push --plain-http "$open/acme/bare:1" echo.wasm:application/wasm >/dev/null
"$CUBBY" add "oci://$open/acme/bare:1"
installed "$second"

echo "Refusals"
refused "no such name, tag or digest" "oci://$open/acme/echo:9"
oras push --plain-http "$open/acme/untyped:1" echo.wasm >/dev/null
refused "FILE.wasm:application/wasm" "oci://$open/acme/untyped:1"

echo "With Docker's stored credentials"
htpasswd -Bbc passwords reader sesame
locked=127.0.0.1:$(free_port)
start_registry "$locked" "auth: {htpasswd: {realm: test, path: $scratch/passwords}}"
refused "docker login $locked" "oci://$locked/acme/echo:1"
echo sesame | oras login --plain-http --username reader --password-stdin "$locked"
"$CUBBY" add "oci://$locked/acme/echo:1"
installed "$second"

echo "With a credential helper, and with a password that is out of date"
mkdir helpers
cat >helpers/docker-credential-scratch <<'HELPER'
#!/bin/sh
cat >/dev/null
echo "{\"Username\": \"reader\", \"Secret\": \"$PASSWORD\"}"
HELPER
chmod +x helpers/docker-credential-scratch
echo '{"credsStore": "scratch"}' >.docker/config.json
PATH=$scratch/helpers:$PATH
PASSWORD=stale refused "refused your stored login" "oci://$locked/acme/echo:1"
PASSWORD=sesame "$CUBBY" add "oci://$locked/acme/echo:1"
installed "$second"

echo "A layer that the registry has damaged"
layer=$(sha256sum "$second" | cut -d' ' -f1)
printf 3 | dd of="storage/docker/registry/v2/blobs/sha256/${layer:0:2}/$layer/data" \
  bs=1 seek=$(($(wc -c <"$second") - 1)) conv=notrunc status=none
refused "damaged" "oci://$open/acme/echo:1"
