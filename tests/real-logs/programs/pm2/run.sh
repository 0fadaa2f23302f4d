# Round 3, JavaScript: the saved output of "pm2 logs", for an application that uses winston.
source tests/real-logs/programs/lib.sh
npm_install pm2@6 winston@3
# These keep pm2 from looking for a newer version of itself.
export PM2_HOME=$WORK/pm2 PM2_DISABLE_VERSION_CHECK=1 PM2_DISCRETE_MODE=true
mkdir pm2
touch pm2/touch
pm2 start shop.cjs --name shop --no-autorestart
servers+=("$(<pm2/pm2.pid)")
wait_for grep -q 'exited with code' pm2/pm2.log
pm2 logs shop --nostream --lines 1000 >app.log 2>&1
grep -q 'ledger is corrupt' app.log
expect app.log 4 6 no-stamps
