# Round 2, Ruby: the development log of Rails, which has no levels.
source tests/real-logs/programs/lib.sh
apt_install curl puma ruby-actionpack ruby-railties
serve puma --bind "tcp://127.0.0.1:$port" --environment development
browse
stop
mv log/development.log .
expect_no_levels development.log
