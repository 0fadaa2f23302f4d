# Round 3, Ruby: Sidekiq, which logs a job's exception as warnings.
source tests/real-logs/programs/lib.sh
apt_install redis-server ruby-sidekiq
redis-server --bind 127.0.0.1 --port "$port" --save '' >/dev/null &
servers+=($!)
wait_for listening
export REDIS_URL=redis://127.0.0.1:$port
ruby -r ./shop.rb -e '(1..12).each { OrderJob.perform_async(_1) }'
start sidekiq --require ./shop.rb --concurrency 1
wait_for grep -q 'order 12 accepted' app.log
stop
level='^[^ ]+Z( [a-z]+=[^ ]+)+ '
expect app.log "$(marks app.log "$level(ERROR|FATAL): ")" "$(marks app.log "${level}WARN: ")" stamps
