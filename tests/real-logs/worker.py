"""Logs 30 entries at each level, the errors with chained tracebacks, and then crashes."""

import logging

logging.basicConfig(
    level=logging.DEBUG, format="%(asctime)s - %(name)s - %(levelname)s - %(message)s"
)
log = logging.getLogger("worker")
for job in range(30):
    log.debug("job %d has no ERROR", job)
    log.warning("job %d is slow", job)
    try:
        try:
            int("INFO")
        except ValueError as error:
            raise RuntimeError("bad row") from error
    except RuntimeError:
        log.exception("job %d failed", job)
    log.critical("job %d lost its data", job)
    log.info("job %d ended", job)
raise KeyError("the end")
