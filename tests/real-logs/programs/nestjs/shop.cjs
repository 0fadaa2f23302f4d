const { Controller, Get, Logger, Module } = require("@nestjs/common");
const { NestFactory } = require("@nestjs/core");

const log = new Logger("OrdersController");
class OrdersController {
  orders() {
    log.debug("looking up the order");
    log.log("order accepted with no error");
    log.warn("stock is low");
    return [];
  }
  pay() {
    throw new Error("gateway timed out");
  }
  close() {
    log.fatal("the till is unreachable");
    log.log("closing the day");
    setTimeout(() => {
      throw new Error("ledger is corrupt");
    }, 100);
  }
}
class ShopModule {}

// Plain JavaScript has no syntax for decorators.
const routes = OrdersController.prototype;
for (const name of ["orders", "pay", "close"]) Get(name)(routes, name, Object.getOwnPropertyDescriptor(routes, name));
Controller()(OrdersController);
Module({ controllers: [OrdersController] })(ShopModule);
NestFactory.create(ShopModule).then((app) => app.listen(process.argv[2], "127.0.0.1"));
