# Round 5, JavaScript: tslog with its default settings.
source tests/real-logs/programs/lib.sh
npm_install tslog@4
crashes node shop.cjs
expect app.log 5 6 stamps
