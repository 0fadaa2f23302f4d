# Round 5, Go: the NATS server, with clients that make mistakes, and then with its port taken.
source tests/real-logs/programs/lib.sh
apt_install nats-server
server=(nats-server --addr 127.0.0.1 --port "$port" --user shop --pass right)
serve "${server[@]}"
for _ in {1..3}; do
    exec {client}<>"/dev/tcp/127.0.0.1/$port"
    printf 'CONNECT {"user": "shop", "pass": "mistyped"}\r\n' >&"$client"
    cat <&"$client"
    exec {client}>&-
done
fails "${server[@]}"
stop
level='^\[[0-9]+\] [0-9/]+ [0-9:.]+ '
expect app.log "$(marks app.log "$level\[(ERR|FTL)\]")" "$(marks app.log "$level\[WRN\]")" stamps
