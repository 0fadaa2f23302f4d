# Round 3, JavaScript: log4js with its default appender.
source tests/real-logs/programs/lib.sh
npm_install log4js@6
crashes node shop.cjs
expect app.log 5 6 stamps
