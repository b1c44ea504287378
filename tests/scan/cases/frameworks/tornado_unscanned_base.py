"""A handler whose base is in another package."""
from tornado import web
from platform_server.handlers import PlatformHandler


class Relay(PlatformHandler):
    @web.authenticated
    async def get(self, host):
        self.set_status(403)
        self.write("Host {} is not allowed".format(host))  # expect: CWE-79


ROUTES = [(r"/relay/([^/]+)", Relay)]
