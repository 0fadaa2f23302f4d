# Round 6, JavaScript: electron-log's file and console, under Node. It has nothing above error.
source tests/real-logs/programs/lib.sh
npm_install electron-log@5
echo '{"name": "shop", "version": "1.0.0"}' >package.json
crashes node shop.cjs
# The crash goes only to the console.
expect main.log 3 6 stamps
expect_no_levels app.log
