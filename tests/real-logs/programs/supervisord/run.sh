# Round 4, Python: Supervisor, with a program that keeps failing and one that will not stop.
source tests/real-logs/programs/lib.sh
pip_install 'supervisor==4.*'
cat >supervisord.conf <<EOF
[supervisord]
nodaemon = true
childlogdir = $WORK/children
[inet_http_server]
port = 127.0.0.1:$port
[program:error-mailer]
command = false
startsecs = 10
startretries = 2
[program:stubborn]
command = sh -c 'trap "" TERM; exec sleep 60'
stopwaitsecs = 1
EOF
mkdir children
serve supervisord --configuration supervisord.conf
wait_for grep -q 'gave up' supervisord.log
stop
level='^[-0-9]+ [0-9:,]+ '
expect supervisord.log "$(marks supervisord.log "$level(ERRO|CRIT) ")" "$(marks supervisord.log "${level}WARN ")" stamps
