# The logs plugin against real containers, on Podman and on Docker's engine.
source .ci/lib.sh

apt_install podman runc busybox-static libdevmapper1.02.1
# Installing Docker's packages would start a service, so they are only unpacked.
export PATH=$PATH:/usr/sbin:$TOOLS/docker/usr/bin:$TOOLS/docker/usr/sbin
if ! command -v dockerd >/dev/null; then
    mkdir -p "$TOOLS/docker"
    (cd "$TOOLS/docker" && apt-get -qq download docker.io containerd && for file in *.deb; do dpkg -x "$file" .; done)
fi

for engine in podman docker; do
    CONTAINER_ENGINE=$engine ignored_tests docker_engine::
done
