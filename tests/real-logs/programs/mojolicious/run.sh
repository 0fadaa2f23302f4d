# Round 4, Perl: Mojolicious in development mode.
source tests/real-logs/programs/lib.sh
apt_install curl libmojolicious-perl
serve perl shop.pl daemon --listen "http://127.0.0.1:$port"
browse
get /close
stop
# Two exceptions in requests and a fatal entry. A 404 is logged as trace.
expect app.log 3 8 stamps
