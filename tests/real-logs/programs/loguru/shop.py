from loguru import logger

for order in range(1, 13):
    logger.debug("looking up order {}", order)
    logger.info("order {} accepted with no error", order)
    if order % 2 == 0:
        logger.warning("stock is low for order {}", order)
    if order % 5 == 0:
        logger.error("card declined for order {}", order)
try:
    try:
        int("twelve")
    except ValueError as error:
        raise RuntimeError("bad amount") from error
except RuntimeError:
    logger.exception("refund failed")
logger.critical("the till is unreachable")
logger.success("all orders are in")
logger.info("closing the day")
raise RuntimeError("ledger is corrupt")
