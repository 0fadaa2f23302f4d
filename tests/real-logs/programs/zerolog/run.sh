# Round 4, Go: zerolog's global logger.
source tests/real-logs/programs/lib.sh
go_build golang-github-rs-zerolog-dev
crashes ./shop
expect app.log 5 6 stamps
