const log = require("bunyan").createLogger({ name: "shop" });

for (let order = 1; order <= 12; order++) {
  log.info({ order }, "order accepted with no error");
  if (order % 2 === 0) log.warn({ order }, "stock is low");
  if (order % 5 === 0) log.error({ order }, "card declined");
}
log.error(new Error("gateway timed out"), "refund failed");
log.fatal("the till is unreachable");
log.info("closing the day");
Promise.reject(new TypeError("ledger is corrupt"));
