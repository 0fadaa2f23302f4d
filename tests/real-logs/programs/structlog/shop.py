import structlog

log = structlog.get_logger()
for order in range(1, 13):
    log.debug("looking up order", order=order)
    log.info("order accepted with no error", order=order)
    if order % 2 == 0:
        log.warning("stock is low", order=order)
    if order % 5 == 0:
        log.error("card declined", order=order)
try:
    int("twelve")
except ValueError:
    log.exception("refund failed")
log.critical("the till is unreachable")
log.info("closing the day")
raise RuntimeError("ledger is corrupt")
