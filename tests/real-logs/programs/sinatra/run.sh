# Round 6, Ruby: a classic Sinatra application under Puma, and then with its port taken.
source tests/real-logs/programs/lib.sh
apt_install curl puma ruby-sinatra
server=(ruby shop.rb -o 127.0.0.1 -p "$port")
serve "${server[@]}"
browse
fails "${server[@]}"
stop
# Each of the two failures gives an error and a 500, and the second copy crashes. Eight warnings and three 404s.
expect app.log 5 11 stamps
