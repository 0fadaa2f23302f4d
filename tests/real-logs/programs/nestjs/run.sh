# Round 2, JavaScript: NestJS with its built-in logger.
source tests/real-logs/programs/lib.sh
apt_install curl
npm_install @nestjs/{common,core,platform-express}@11 reflect-metadata rxjs
serve node shop.cjs "$port"
browse
get /close
wait_for grep -q 'ledger is corrupt' app.log
stop
# Two exceptions in requests, a fatal entry and the crash. Nest does not log a 404.
expect app.log 4 8 stamps
