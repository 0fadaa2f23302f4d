# Round 1, JavaScript: Express with morgan's "dev" format, as Express's generator sets it up.
source tests/real-logs/programs/lib.sh
apt_install curl
npm_install express@5 morgan@1
serve node shop.cjs "$port"
browse
stop
# An access log: two 500s and three 404s. Express prints each 500's stack just after its line.
expect app.log 2 3 no-stamps
