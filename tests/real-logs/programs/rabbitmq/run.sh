# Round 4, Erlang: RabbitMQ's log file, with clients that make mistakes.
source tests/real-logs/programs/lib.sh
apt_install rabbitmq-server
pip_install 'pika==1.*'
export HOME=$WORK ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT=$(free_port) RABBITMQ_DIST_PORT=$(free_port)
export RABBITMQ_NODENAME=shop@localhost RABBITMQ_NODE_IP_ADDRESS=127.0.0.1 RABBITMQ_NODE_PORT=$port
export RABBITMQ_MNESIA_BASE=$WORK/data RABBITMQ_LOG_BASE=$WORK/logs RABBITMQ_ENABLED_PLUGINS_FILE=$WORK/plugins
export RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='-kernel inet_dist_use_interface {127,0,0,1}'
start epmd
wait_for listening "$ERL_EPMD_PORT"
start /usr/lib/rabbitmq/bin/rabbitmq-server
wait_for grep -q 'Server startup complete' logs/shop@localhost.log
python client.py "$port"
sleep 1
stop
mv logs/shop@localhost.log rabbit.log
# Every line that has its own stamp and level is an entry.
level='^[-0-9]+ [^ ]+ '
expect rabbit.log "$(marks rabbit.log "$level\[(error|critical|alert|emergency)\]")" "$(marks rabbit.log "$level\[warning\]")" stamps
