# Round 2, JavaScript: Bunyan.
source tests/real-logs/programs/lib.sh
npm_install bunyan@1
crashes node shop.cjs
expect app.log 5 6 stamps
