import scrapy


class Shop(scrapy.Spider):
    name = "shop"

    async def start(self):
        yield scrapy.Request(f"{self.site}/missing")
        yield scrapy.Request(f"{self.site}/orders")

    def parse(self, response):
        for order in range(1, 13):
            self.logger.info("order %d accepted with no error", order)
            if order % 2 == 0:
                self.logger.warning("stock is low for order %d", order)
            if order % 5 == 0:
                self.logger.error("card declined for order %d", order)
            yield {"order": order}
        try:
            int("twelve")
        except ValueError:
            self.logger.exception("refund failed")
        self.logger.critical("the till is unreachable")
        self.logger.info("closing the day")
        raise RuntimeError("ledger is corrupt")
