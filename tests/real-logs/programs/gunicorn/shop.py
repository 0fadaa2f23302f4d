import logging
import time

log = logging.getLogger("gunicorn.error")


def app(environ, start_response):
    path = environ["PATH_INFO"]
    if path == "/pay":
        raise TimeoutError("gateway timed out")
    if path == "/hang":
        time.sleep(20)
    if path == "/missing":
        log.warning("no page at %s", path)
    else:
        log.info("served %s with no error", path)
    start_response("200 OK", [])
    return [b"[]"]
