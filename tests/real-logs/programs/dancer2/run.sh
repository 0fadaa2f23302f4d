# Round 5, Perl: Dancer2's console logger, which has nothing above error.
source tests/real-logs/programs/lib.sh
apt_install curl libdancer2-perl
serve perl shop.pl "$port"
browse
stop
# Two exceptions in requests. A 404 is not logged.
expect app.log 2 8 stamps
