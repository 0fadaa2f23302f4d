# Round 5, C: PgBouncer, with clients that make mistakes, and then a start with a broken configuration.
source tests/real-logs/programs/lib.sh
apt_install pgbouncer postgresql-client
chmod 755 .
echo '"shop" "right"' >users.txt
cat >pgbouncer.ini <<EOF
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_file = users.txt
admin_users = shop
EOF
server=(pgbouncer pgbouncer.ini)
((EUID)) || server+=(--user nobody)
serve "${server[@]}"
for _ in {1..3}; do
    psql "postgresql://shop:right@127.0.0.1:$port/pgbouncer" -c 'SHOW VERSION'
    psql "postgresql://shop:right@127.0.0.1:$port/pgbouncer" -c 'SHOW MISSPELLED' || true
    psql "postgresql://shop:mistyped@127.0.0.1:$port/pgbouncer" -c 'SHOW VERSION' || true
done
stop
echo 'misspelled = 1' >>pgbouncer.ini
fails "${server[@]}"
level='^[-0-9]+ [0-9:.]+ [^ ]+ \[[0-9]+\] '
expect app.log "$(marks app.log "$level(ERROR|FATAL) ")" "$(marks app.log "${level}WARNING ")" stamps
