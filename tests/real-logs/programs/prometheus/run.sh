# Round 3, Go: Prometheus, which is asked to load a broken configuration, and then to start with it.
source tests/real-logs/programs/lib.sh
apt_install prometheus
server=(prometheus --config.file=prometheus.yml --storage.tsdb.path=data "--web.listen-address=127.0.0.1:$port")
echo 'global: {}' >prometheus.yml
serve "${server[@]}"
wait_for grep -q 'ready to receive' app.log
echo 'misspelled: true' >prometheus.yml
kill -HUP "${servers[-1]}"
wait_for grep -q 'Error reloading' app.log
stop
fails "${server[@]}"
level='^[^ ]+ (caller=[^ ]+ )?level='
expect app.log "$(marks app.log "$level(error|ERROR) ")" "$(marks app.log "$level(warn|WARN) ")" stamps
