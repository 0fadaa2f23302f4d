# Round 5, Lua: LuaLogging's console appender.
source tests/real-logs/programs/lib.sh
apt_install lua5.1 lua-logging
crashes lua5.1 shop.lua
expect app.log 5 6 stamps
