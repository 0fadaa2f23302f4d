# Round 3, C: PHP-FPM's own log, with workers that are killed, and then a failed start.
source tests/real-logs/programs/lib.sh
apt_install php-fpm procps
cat >fpm.conf <<EOF
[global]
error_log = $WORK/fpm.log
[shop]
user = nobody
group = nogroup
listen = 127.0.0.1:$port
pm = static
pm.max_children = 1
EOF
server=("$(compgen -G '/usr/sbin/php-fpm*' | tail -n 1)" --nodaemonize --fpm-config "$WORK/fpm.conf")
serve "${server[@]}"
for _ in {1..3}; do
    sleep 0.5
    kill -KILL "$(ps -o pid= --ppid "${servers[-1]}" | tr -d ' ')"
done
sleep 0.5
fails "${server[@]}"
stop
level='^\[[^]]+\] '
expect fpm.log "$(marks fpm.log "$level(ERROR|ALERT): ")" "$(marks fpm.log "${level}WARNING: ")" stamps
