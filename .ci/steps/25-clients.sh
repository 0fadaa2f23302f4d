# The official TypeScript (1.x and 2.x) and Python clients over stdio and HTTP, and a terminal.
source .ci/lib.sh
source tests/clients/setup.sh

use_clients
use_python mcp==2.4.1 mypy
use_fixtures awkward conformance echo

port=$(free_port)
export CUBBY_URL=http://127.0.0.1:$port/mcp CUBBY_TOKEN=for-the-tests SAMPLE_LOGS=$PWD/resources/sample-logs
"$CUBBY" call query_logs --logs "$SAMPLE_LOGS" >/dev/null
"$CUBBY" list >/dev/null
start_cubby "$port" --logs "$SAMPLE_LOGS"

(cd "$CLIENTS" && npx tsc && node --test --test-concurrency 1 sdk1.test.ts sdk2.test.ts)
mypy --strict --cache-dir "$TOOLS/mypy-clients" tests/clients
python tests/clients/python_client.py
python tests/clients/terminal.py
