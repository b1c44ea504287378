import json
import os
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlparse


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlparse(self.path)
        query = parse_qs(url.query)
        open("www" + url.path)  # expect: CWE-22
        self.send_header("Location", query["next"][0])  # expect: CWE-601
        self.wfile.write(f"<p>{query['q'][0]}</p>".encode())  # expect: CWE-79

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.wfile.write(json.dumps(body).encode())
        os.system(body["line"])  # expect: CWE-78


def lambda_handler(event, context):
    os.system(event["queryStringParameters"]["line"])  # expect: CWE-78
