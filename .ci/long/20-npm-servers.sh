# Every server in tests/npm-servers lists the same tools, and holds the same conversation, in Cubby as under Node.
source .ci/lib.sh

apt_install iproute2 openssl
use_node

cargo build --locked
node tests/npm-servers/trial.mjs "$CUBBY"
