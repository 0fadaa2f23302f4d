# The adapter's types and formatting, and a sample of .ci/long/20-npm-servers.sh: three real servers beside Node.
source .ci/lib.sh

apt_install iproute2 openssl
use_node

(
    cd runtimes/node
    npm install --ignore-scripts --no-audit --no-fund --no-package-lock --silent
    npx tsc
    npx prettier --config package.json --check adapter '../../tests/npm-servers/*.mjs'
)

node tests/npm-servers/trial.mjs "$CUBBY" \
    @modelcontextprotocol/server-filesystem @modelcontextprotocol/server-everything @zereight/mcp-gitlab
