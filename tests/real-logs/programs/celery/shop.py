import os
import signal

from celery import Celery
from celery.utils.log import get_task_logger

app = Celery("shop")
log = get_task_logger(__name__)


@app.task
def accept(order):
    log.info("order %d accepted with no error", order)
    if order % 2 == 0:
        log.warning("stock is low for order %d", order)
    if order % 5 == 0:
        raise ValueError("card declined")


@app.task
def lose_worker():
    log.critical("the till is unreachable")
    os.kill(os.getpid(), signal.SIGKILL)


@app.task
def close_day():
    log.info("closing the day")


def send():
    for order in range(1, 13):
        accept.delay(order)
    lose_worker.delay()
    close_day.apply_async(countdown=8)
