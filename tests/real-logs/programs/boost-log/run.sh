# Round 6, C++: Boost.Log's trivial logger, and then an uncaught exception.
source tests/real-logs/programs/lib.sh
apt_install g++ libboost-log-dev
g++ -DBOOST_LOG_DYN_LINK -o shop shop.cpp -lboost_log -pthread
crashes ./shop
expect app.log 4 6 stamps
