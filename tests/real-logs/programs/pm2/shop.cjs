const { createLogger, format, transports } = require("winston");

const log = createLogger({ format: format.simple(), transports: [new transports.Console()] });
for (let order = 1; order <= 12; order++) {
  log.info("order accepted with no error", { order });
  if (order % 2 === 0) log.warn("stock is low", { order });
  if (order % 5 === 0) log.error("card declined", { order });
}
log.error("refund failed:", new Error("gateway timed out"));
log.info("closing the day");
setTimeout(() => {
  throw new Error("ledger is corrupt");
}, 100);
