# Round 6, C++: Squid's access log and its own log, with a backend that goes away, and then a failed start.
source tests/real-logs/programs/lib.sh
apt_install curl squid
start_backend
# Started as root, Squid writes its logs as an unprivileged user.
chmod 755 .
mkdir -m 777 logs
cat >squid.conf <<EOF
http_port 127.0.0.1:$port accel
cache_peer 127.0.0.1 parent $backend_port 0 no-query no-digest no-netdb-exchange originserver
never_direct allow all
http_access allow all
cache deny all
access_log stdio:$WORK/logs/access.log
cache_log $WORK/logs/cache.log
pid_filename none
visible_hostname shop.localhost
udp_incoming_address 127.0.0.1
dns_nameservers 127.0.0.1
pinger_enable off
shutdown_lifetime 0 seconds
EOF
server=(squid -N -n "shop$port" -f "$WORK/squid.conf")
serve "${server[@]}"
get /orders /orders?q=error /missing /orders /missing /orders?page=500
kill "${servers[0]}"
get /orders /orders /orders
fails "${server[@]}"
stop
rm app.log
mv logs/*.log .
# Three 503s and two 404s.
expect access.log 3 2 stamps
level='^[0-9/]+ [0-9:]+\| '
expect cache.log "$(marks cache.log "$level(ERROR|FATAL): ")" "$(marks cache.log "${level}WARNING: ")" stamps
