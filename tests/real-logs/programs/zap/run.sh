# Round 3, Go: zap's production logger. DPANIC lies between its error and panic levels.
source tests/real-logs/programs/lib.sh
go_build golang-go.uber-zap-dev
crashes ./shop
expect app.log 5 6 stamps
