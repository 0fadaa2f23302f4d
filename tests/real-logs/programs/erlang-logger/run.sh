# Round 5, Erlang: OTP's logger with its default handler.
source tests/real-logs/programs/lib.sh
apt_install erlang-base
crashes escript shop.erl
# Two declined cards, the report of a process that failed, a critical entry and the crash.
expect app.log 5 6 stamps
