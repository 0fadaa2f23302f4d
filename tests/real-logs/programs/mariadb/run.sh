# Round 2, C++: MariaDB's error log, with a failed start, and its slow log, which has no levels.
source tests/real-logs/programs/lib.sh
apt_install mariadb-server
options=(--no-defaults "--datadir=$WORK/data" "--user=$(id -un)")
mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db >/dev/null
server=(mariadbd "${options[@]}" --bind-address=127.0.0.1 "--port=$port" "--socket=$WORK/socket")
client=(mariadb --no-defaults "--socket=$WORK/socket")
start "${server[@]}" --slow-query-log "--slow-query-log-file=$WORK/slow.log" --long-query-time=0.1
wait_for "${client[@]}" -u root -e 'SELECT 1'
for _ in {1..4}; do
    "${client[@]}" -u root -e "SELECT SLEEP(0.2), 'no error'"
    "${client[@]}" -u root -e 'USE missing' || true
    "${client[@]}" -u shop -pmistyped -e 'SELECT 1' || true
done
stop
echo 'not a tablespace' >data/ibdata1
fails "${server[@]}"
level='^[-0-9]+ +[0-9:]+ [0-9]+ '
expect app.log "$(marks app.log "$level\[ERROR\]")" "$(marks app.log "$level\[Warning\]")" stamps
expect_no_levels slow.log
