# Round 1, Python: Gunicorn, with an application that raises and a worker that hangs.
source tests/real-logs/programs/lib.sh
apt_install curl
pip_install 'gunicorn==23.*'
serve gunicorn --bind "127.0.0.1:$port" --timeout 3 shop:app
browse
get /hang /orders
kill -ABRT "$(sed -n 's/.*Booting worker with pid: //p' app.log | tail -n 1)"
sleep 1
get /orders
stop
level='^\[[^]]+\] \[[0-9]+\] '
expect app.log "$(marks app.log "$level\[(ERROR|CRITICAL)\]")" "$(marks app.log "$level\[WARNING\]")" stamps
