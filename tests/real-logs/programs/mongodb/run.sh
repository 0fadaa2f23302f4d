# Round 1, C++: MongoDB, which runs, and then fails to start in two ways.
source tests/real-logs/programs/lib.sh
conda_install mongodb mongodb
mkdir data
mongod=(mongod --bind_ip 127.0.0.1 --port "$port" --nounixsocket)
serve "${mongod[@]}" --dbpath data
wait_for grep -q 'Waiting for connections' app.log
stop
fails "${mongod[@]}" --dbpath missing
echo 'not a database' >data/WiredTiger.turtle
fails "${mongod[@]}" --dbpath data
level='^\{"t":\{[^}]+\},"s":'
expect app.log "$(marks app.log "$level\"[EF]\"")" "$(marks app.log "$level\"W\"")" stamps
