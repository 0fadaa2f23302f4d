# Round 2, Go: Caddy as a proxy whose backend goes away.
source tests/real-logs/programs/lib.sh
apt_install caddy curl
export XDG_CONFIG_HOME=$WORK XDG_DATA_HOME=$WORK
start_backend
cat >Caddyfile <<EOF
{
    admin off
    auto_https off
}
http://127.0.0.1:$port {
    bind 127.0.0.1
    log
    reverse_proxy 127.0.0.1:$backend_port
}
EOF
serve caddy run
get /orders /orders?q=error /missing /orders
kill "${servers[0]}"
get /orders /orders /orders
stop
expect app.log "$(marks app.log '^\{"level":"(error|panic|fatal)"')" "$(marks app.log '^\{"level":"warn"')" stamps
