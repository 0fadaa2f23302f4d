# Round 1, JavaScript: winston with a console transport and its default format.
source tests/real-logs/programs/lib.sh
npm_install winston@3
crashes node shop.cjs
expect app.log 4 6 no-stamps
