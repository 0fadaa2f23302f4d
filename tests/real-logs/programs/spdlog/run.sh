# Round 2, C++: spdlog's default logger, and then an uncaught exception.
source tests/real-logs/programs/lib.sh
apt_install g++ libspdlog-dev
g++ -DSPDLOG_COMPILED_LIB -DSPDLOG_FMT_EXTERNAL -o shop shop.cpp -lspdlog -lfmt
crashes ./shop
expect app.log 4 6 stamps
