# The official MCP conformance suite, for both generations, with no expected failures.
source .ci/lib.sh
source tests/clients/setup.sh

use_clients
use_fixtures conformance

# suite PORT FLAG...: its output is shown only if it fails.
suite() {
    "$CLIENTS/node_modules/.bin/conformance" server --url "http://127.0.0.1:$1/mcp" "${@:2}" \
        -o "$WORK/results" >"$WORK/log" || { cat "$WORK/log"; return 1; }
}

port=$(free_port)
start_cubby "$port" --no-bundled
for wanted in 2025-11-25=30 2026-07-28=37; do
    suite "$port" --requirements "${wanted%=*}"
    passed=$(sed -n '/=== SUMMARY/,/^Total/p' "$WORK/log" | grep -c '^✓')
    unscored=$(sed -n '/^Not scored/,$p' "$WORK/log" | grep -c '✓' || true)
    echo "${wanted%=*}: $((passed - unscored)) of ${wanted#*=} scored scenarios pass"
    ((passed - unscored == ${wanted#*=}))
done

# Two scenarios that are not scored need schemas as their plugin wrote them.
printf '[server]\noriginal_schemas = true\n' >"$WORK/original.toml"
port=$(free_port)
start_cubby "$port" --no-bundled --config "$WORK/original.toml"
for scenario in json-schema-2020-12 http-custom-header-server-validation; do
    suite "$port" --scenario "$scenario" --spec-version 2026-07-28
    echo "$scenario passes with original_schemas"
done
