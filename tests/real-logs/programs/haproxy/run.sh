# Round 3, C: HAProxy's HTTP log and its own messages, as in a container, with a backend that goes away.
source tests/real-logs/programs/lib.sh
apt_install curl haproxy
start_backend
cat >haproxy.cfg <<EOF
global
    log stdout format raw local0
defaults
    mode http
    log global
    option httplog
    timeout connect 1s
    timeout client 5s
    timeout server 5s
listen shop
    bind 127.0.0.1:$port
    option dontlognull
    server first 127.0.0.1:$backend_port check inter 200ms
EOF
serve haproxy -db -f haproxy.cfg
get /orders /orders?q=error /missing /orders /missing /orders?page=500
kill "${servers[0]}"
wait_for grep -q 'no server available' app.log
get /orders /orders /orders
stop
# Three 503s and two 404s, and the messages that HAProxy marks itself.
expect app.log $((3 + $(marks app.log '^\[ALERT\]'))) $((2 + $(marks app.log '^\[WARNING\]'))) stamps
