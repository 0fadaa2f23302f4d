require Logger

for order <- 1..12 do
  Logger.debug("looking up order #{order}")
  Logger.info("order #{order} accepted with no error")
  if rem(order, 2) == 0, do: Logger.warning("stock is low for order #{order}")
  if rem(order, 5) == 0, do: Logger.error("card declined for order #{order}")
end

# Logger reports the task's exception as one error.
Task.start(fn -> raise "gateway timed out" end)
Process.sleep(1000)
Logger.critical("the till is unreachable")
Logger.notice("closing the day")
Logger.flush()
raise "ledger is corrupt"
