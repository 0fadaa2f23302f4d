# Round 6, Go: etcd, with clients that make mistakes, and then with its port taken.
source tests/real-logs/programs/lib.sh
apt_install etcd-client etcd-server
url=http://127.0.0.1:$port
peer=http://127.0.0.1:$(free_port)
server=(etcd --listen-client-urls "$url" --advertise-client-urls "$url" --listen-peer-urls "$peer"
    --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer")
client=(etcdctl --endpoints "$url")
serve "${server[@]}" --data-dir first
wait_for "${client[@]}" put order 'no error'
for _ in {1..3}; do
    "${client[@]}" lease revoke 12 || true
done
fails "${server[@]}" --data-dir second
stop
level='^[-0-9]+ [0-9:.]+ '
expect app.log "$(marks app.log "${level}[EC] \|")" "$(marks app.log "${level}W \||^\[WARNING\]")" stamps
