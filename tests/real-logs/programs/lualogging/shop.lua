local log = require("logging.console")()

for order = 1, 12 do
  log:debug("looking up order " .. order)
  log:info("order " .. order .. " accepted with no error")
  if order % 2 == 0 then log:warn("stock is low for order " .. order) end
  if order % 5 == 0 then log:error("card declined for order " .. order) end
end
log:error(debug.traceback("refund failed"))
log:fatal("the till is unreachable")
log:info("closing the day")
io.stdout:flush()
error("ledger is corrupt")
