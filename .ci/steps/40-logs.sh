# Has real programs write logs, and checks query_logs' counts against grep's and jq's.
source .ci/lib.sh
apt_install curl jq nginx postgresql redis-server liblog4j2-java default-jdk-headless
use_node
npm install --silent --ignore-scripts --no-audit --prefix "$TOOLS/pino" pino@9

programs=$PWD/tests/real-logs
work=$(mktemp -d)
chmod 755 "$work"
servers=()
trap 'kill "${servers[@]}" 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"
export CUBBY_HOME=$work/home
passed=0

wait_for() {
    for _ in {1..300}; do
        "$@" &>/dev/null && return
        sleep 0.1
    done
    echo "gave up waiting for: $*" && return 1
}

stop_server() {
    kill "${servers[-1]}"
    wait "${servers[-1]}" || true
}

# expect FILE JQ_PATH WANTED [ARGUMENT...]
expect() {
    local found
    found=$("$CUBBY" call query_logs --json --logs "$1" limit=0 "${@:4}" | jq -Sc ".structuredContent$2")
    [[ $found == "$3" ]] || { echo "$1 ${*:4}: found $found, not $3" && exit 1; }
    echo "$1 ${*:4}: $found"
    passed=$((passed + 1))
}

# levels FILE LEVEL=REGEX...: the file has exactly as many entries of each level as lines that match.
levels() {
    local file=$1 pair wanted='{}'
    for pair in "${@:2}"; do
        wanted=$(jq -Sc --arg level "${pair%%=*}" --argjson count "$(grep -Ec "${pair#*=}" "$file")" '.[$level] = $count' <<<"$wanted")
    done
    expect "$file" .summary.by_level "$wanted"
}

python3 "$programs/worker.py" 2>python.log || true
levels python.log debug=' - DEBUG - ' info=' - INFO - ' warn=' - WARNING - ' error=' - ERROR - ' fatal=' - CRITICAL - |^KeyError'
expect python.log .total "$(grep -c '^RuntimeError: bad row' python.log)" keyword='BAD ROW'

NODE_PATH=$TOOLS/pino/node_modules node "$programs/cart.cjs" >pino.log
names='{"10": "trace", "20": "debug", "30": "info", "40": "warn", "50": "error", "60": "fatal"}'
expect pino.log .summary.by_level "$(jq -Ssc --argjson names "$names" 'group_by(.level) | map({($names["\(.[0].level)"]): length}) | add' pino.log)"
expect pino.log .total "$(jq -s 'map(select(.level >= 50 and .err.type == "Error")) | length' pino.log)" log_levels=error fields.err.type=Error

java -cp /usr/share/java/log4j-api.jar:/usr/share/java/log4j-core.jar -Dlog4j.configurationFile="$programs/log4j2.properties" "$programs/Shop.java" >log4j.log
levels log4j.log trace='main] TRACE' debug='main] DEBUG' info='main] INFO' warn='main] WARN' error='main] ERROR' fatal='main] FATAL'
expect log4j.log .total "$(grep -c '^Caused by' log4j.log)" keyword=IOException

port=$(free_port)
cat >nginx.conf <<EOF
daemon off; pid $work/nginx.pid; events {}
error_log $work/nginx-error.log notice;
http {
    access_log $work/nginx-access.log;
    server {
        listen 127.0.0.1:$port; root $work/none;
        location /ok { return 200 "error"; }
        location /down { return 503; }
    }
}
EOF
PATH=$PATH:/usr/sbin nginx -e "$work/nginx-error.log" -c "$work/nginx.conf" &
servers+=($!)
wait_for curl -sf "http://127.0.0.1:$port/ok"
curl -s "http://127.0.0.1:$port/{ok/500,ok/404,down,missing}/[1-9]" >/dev/null
stop_server
levels nginx-access.log info='" [23][0-9]{2} ' warn='" 4[0-9]{2} ' error='" 5[0-9]{2} '
levels nginx-error.log info='\[notice\]' error='\[error\]'

port=$(free_port)
redis-server --bind 127.0.0.1 --port "$port" --loglevel debug --logfile "$work/redis.log" --dir "$work" &
servers+=($!)
wait_for redis-cli -p "$port" ping
redis-cli -p "$port" save >/dev/null
stop_server
# Redis marks debug, verbose, notice and warning with . - * and #. Its signal handler marks nothing.
levels redis.log debug='\.[0-9]{3} [-.] ' info='\.[0-9]{3} \* ' warn='\.[0-9]{3} # ' none=':signal-handler '

port=$(free_port)
postgres_bin=$(dirname "$(find /usr/lib/postgresql -name initdb | sort | tail -n 1)")
unprivileged=()
((EUID)) || unprivileged=(setpriv --reuid nobody --regid nogroup --clear-groups)
mkdir -m 777 pg
"${unprivileged[@]}" "$postgres_bin/initdb" --no-sync -A trust -U shop pg/data >/dev/null
"${unprivileged[@]}" "$postgres_bin/postgres" -D pg/data -h 127.0.0.1 -p "$port" -k "" 2>postgresql.log &
servers+=($!)
wait_for psql -h 127.0.0.1 -p "$port" -U shop postgres -c 'SELECT 1'
psql -q -h 127.0.0.1 -p "$port" -U shop postgres &>/dev/null <<'EOF'
CREATE TABLE orders (id int PRIMARY KEY);
INSERT INTO orders VALUES (1),
    (1);
SELECT idd FROM orders;
COMMIT;
DO $$ BEGIN RAISE WARNING 'ERROR budget low' USING HINT = 'FATAL soon'; END $$;
EOF
psql -h 127.0.0.1 -p "$port" -U nobody_at_all postgres -c 'SELECT 1' &>/dev/null || true
stop_server
levels postgresql.log info=' LOG:  ' warn=' WARNING:  ' error=' ERROR:  ' fatal=' FATAL:  '
expect postgresql.log .total 1 log_levels=error keyword='already exists'

expect /var/log/dpkg.log .total "$(grep -c . /var/log/dpkg.log)"
expect /var/log/dpkg.log .total "$(grep -ci 'status installed' /var/log/dpkg.log)" keyword='Status Installed'

echo "$passed passed, 0 failed"
