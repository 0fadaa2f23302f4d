require "logger"

def refund = raise(IOError, "gateway timed out")
def close_day = raise("ledger is corrupt")

log = Logger.new($stderr)
(1..12).each do |order|
  log.debug("looking up order #{order}")
  log.info("order #{order} accepted with no error")
  log.warn("stock is low for order #{order}") if order.even?
  log.error("card declined for order #{order}") if order % 5 == 0
end
begin
  refund
rescue IOError => error
  log.error(error)
end
log.fatal("the till is unreachable")
log.info("closing the day")
close_day
