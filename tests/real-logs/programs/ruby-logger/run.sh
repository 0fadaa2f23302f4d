# Round 1, Ruby: the standard library's Logger.
source tests/real-logs/programs/lib.sh
apt_install ruby
crashes ruby shop.rb
expect app.log 5 6 stamps
