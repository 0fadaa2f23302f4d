# Round 5, Ruby: WEBrick, which writes its own messages and its access log to the same stream.
source tests/real-logs/programs/lib.sh
apt_install curl ruby ruby-webrick
serve ruby shop.rb "$port"
browse
stop
# Two exceptions and their 500s. WEBrick also logs an error for each of the three 404s.
expect app.log 7 11 stamps
