const { consola } = require("consola");

consola.start("opening the shop");
for (let order = 1; order <= 12; order++) {
  consola.info(`order ${order} accepted with no error`);
  if (order % 2 === 0) consola.warn(`stock is low for order ${order}`);
  if (order % 5 === 0) consola.error(`card declined for order ${order}`);
}
consola.error(new Error("gateway timed out"));
consola.fatal("the till is unreachable");
consola.success("all orders are in");
consola.info("closing the day");
throw new Error("ledger is corrupt");
