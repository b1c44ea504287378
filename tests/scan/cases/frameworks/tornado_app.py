import json
import os

import tornado.web
import tornado.websocket
from tornado.escape import xhtml_escape
from tornado.httpclient import AsyncHTTPClient


class Base(tornado.web.RequestHandler):
    def prepare(self):
        self.data = json.loads(self.request.body)


class Search(Base):
    async def get(self, number, name):
        word = self.get_argument("q")
        self.write({"word": word})
        self.write(f"<p>{xhtml_escape(word)} {number}</p>")
        self.write("<p>" + word)  # expect: CWE-79
        open("/srv/" + name)  # expect: CWE-22
        await AsyncHTTPClient().fetch(self.get_query_argument("url"))  # expect: CWE-918
        self.redirect(self.get_argument("next", "/"))  # expect: CWE-601

    def post(self, number, name):
        os.system(self.data["line"])  # expect: CWE-78


class Socket(tornado.websocket.WebSocketHandler):
    def on_message(self, message):
        eval(message)  # expect: CWE-94


app = tornado.web.Application([(r"/search/(\d+)/(.*)", Search), (r"/socket", Socket)], debug=True)  # expect: CWE-489
