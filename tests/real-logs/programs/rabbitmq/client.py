import os
import sys
from contextlib import suppress

from pika import BlockingConnection, URLParameters
from pika.exceptions import AMQPError


def connect(login):
    return BlockingConnection(URLParameters(f"amqp://{login}@127.0.0.1:{sys.argv[1]}"))


for _ in range(2):
    with suppress(AMQPError):
        connect("shop:mistyped")
connections = [connect("guest:guest") for _ in range(3)]
with suppress(AMQPError):
    connections[0].channel().basic_get("missing")
# Leaves without closing the connections.
os._exit(0)
