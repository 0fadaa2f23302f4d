const log = require("electron-log/node");

log.transports.file.resolvePathFn = () => `${__dirname}/main.log`;
for (let order = 1; order <= 12; order++) {
  log.debug("looking up order", order);
  log.info("order accepted with no error", { order });
  if (order % 2 === 0) log.warn("stock is low", { order });
  if (order % 5 === 0) log.error("card declined", { order });
}
log.error("refund failed", new Error("gateway timed out"));
log.info("closing the day");
throw new RangeError("ledger is corrupt");
