# Round 2, Go: Logrus.
source tests/real-logs/programs/lib.sh
go_build golang-github-sirupsen-logrus-dev
crashes ./shop
expect app.log 5 6 stamps
