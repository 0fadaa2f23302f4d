# Round 6, Go: Echo with its request logger, and then a panic outside a request.
source tests/real-logs/programs/lib.sh
apt_install curl
go_build golang-github-labstack-echo-dev
serve ./shop "127.0.0.1:$port"
browse
get /close
wait_for grep -q 'ledger is corrupt' app.log
stop
# Two 500s and the crash; three 404s.
expect app.log 3 3 stamps
