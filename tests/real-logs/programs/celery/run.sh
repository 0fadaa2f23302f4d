# Round 2, Python: a Celery worker, with Redis as its broker.
source tests/real-logs/programs/lib.sh
apt_install redis-server
pip_install 'celery[redis]==5.*'
redis-server --bind 127.0.0.1 --port "$port" --save '' >/dev/null &
servers+=($!)
wait_for listening
export CELERY_BROKER_URL=redis://127.0.0.1:$port
start celery --app shop worker --concurrency 1 --loglevel INFO
wait_for grep -q ' ready\.' app.log
python -c 'import shop; shop.send()'
wait_for grep -q 'close_day.* succeeded' app.log
stop
level='^\[[-0-9]+ [0-9:,]+: '
expect app.log "$(marks app.log "$level(ERROR|CRITICAL)/")" "$(marks app.log "${level}WARNING/")" stamps
