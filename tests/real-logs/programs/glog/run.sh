# Round 3, C++: glog on standard error, ending in a failed check.
source tests/real-logs/programs/lib.sh
apt_install g++ libgoogle-glog-dev
g++ -o shop shop.cpp -lglog
GLOG_logtostderr=1 crashes ./shop
expect app.log 3 6 stamps
