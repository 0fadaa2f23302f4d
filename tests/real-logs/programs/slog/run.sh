# Round 1, Go: the standard library's slog, with its default logger.
source tests/real-logs/programs/lib.sh
go_build
crashes ./shop
expect app.log 4 6 stamps
