# Two replicas behind nginx with TLS. nginx runs the config that docs/deploying.md shows.
source .ci/lib.sh
source tests/clients/setup.sh

apt_install nginx-light openssl
use_fixtures conformance

CUBBY_TOKEN=$(openssl rand -hex 32) CUBBY_STATE_KEY=$(openssl rand -hex 32)
export CUBBY_TOKEN CUBBY_STATE_KEY
lifetime=10
replicas=()
for _ in 1 2; do
    replicas+=("$(free_port)")
    start_cubby "${replicas[-1]}" --no-bundled --allow-host mcp.example.com --question-timeout "${lifetime}s"
done

front=$(free_port)
openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
    -keyout "$WORK/mcp.key" -out "$WORK/mcp.crt" 2>/dev/null
{
    echo "daemon off; master_process off; pid $WORK/nginx.pid; error_log stderr; events {} http { access_log off;"
    for kind in client_body proxy fastcgi uwsgi scgi; do echo "${kind}_temp_path $WORK/$kind;"; done
    echo 'add_header X-Replica $upstream_addr always;'
    sed -n '/^```nginx/,/^```$/{/^```/!p}' docs/deploying.md | sed \
        -e "s|10.0.0.11:8000|127.0.0.1:${replicas[0]}|; s|10.0.0.12:8000|127.0.0.1:${replicas[1]}|" \
        -e "s|listen 443|listen 127.0.0.1:$front|; s|/etc/nginx/tls|$WORK|"
    echo '}'
} >"$WORK/nginx.conf"
PATH=$PATH:/usr/sbin nginx -e stderr -c "$WORK/nginx.conf" &
servers+=($!)
wait_for_port "$front"

python3 tests/clients/replicas.py "$front" "$WORK/mcp.crt" "$lifetime"
