"""A base class sets the content type for every handler."""
import json
import tornado.web


class Page(tornado.web.RequestHandler):
    def media(self):
        return "text/html"

    def set_default_headers(self):
        self.set_header("Content-Type", self.media())


class Api(Page):
    def media(self):
        return "application/json"


class Teams(Api):
    def post(self):
        self.write(json.dumps({"name": self.get_argument("name")}))
