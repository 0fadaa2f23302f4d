import asyncio

from tornado.options import define, options
from tornado.web import Application, RequestHandler


class Orders(RequestHandler):
    def get(self):
        self.write({})


class Pay(RequestHandler):
    def get(self):
        raise TimeoutError("gateway timed out")


async def main():
    Application([("/orders", Orders), ("/pay", Pay)]).listen(options.port, "127.0.0.1")
    await asyncio.Event().wait()


define("port", type=int)
options.parse_command_line()
asyncio.run(main())
