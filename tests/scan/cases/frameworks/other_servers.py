import os
import pickle

import gradio as gr
import graphene
import strawberry
import tornado.web
from aiohttp import web


class Base(tornado.web.RequestHandler):
    def prepare(self):
        self.body = tornado.escape.json_decode(self.request.body)


class Run(Base):
    async def post(self):
        os.system(self.body["command"])  # expect: CWE-78
        self.write({"echo": self.body["command"]})
        upload = self.request.files["file"][0]
        open("/srv/" + upload["filename"], "wb")  # expect: CWE-22


class Files(web.View):
    async def post(self):
        reader = await self.request.multipart()
        field = await reader.next()
        open(os.path.join("/srv", field.filename), "wb")  # expect: CWE-22


async def socket(request):
    ws = web.WebSocketResponse()
    await ws.prepare(request)
    async for message in ws:
        eval(message.data)  # expect: CWE-94


@strawberry.input
class Probe:
    host: str
    count: int


@strawberry.type
class Mutation:
    @strawberry.mutation
    def probe(self, probe: Probe) -> str:
        os.popen(f"ping -c {probe.count} localhost")
        return os.popen(f"ping {probe.host}").read()  # expect: CWE-78


class Import(graphene.Mutation):
    class Arguments:
        host = graphene.String()
        port = graphene.Int()

    def mutate(self, info, host, port):
        os.system(f"nc -z localhost {port}")
        os.system(f"nc -z {host} 80")  # expect: CWE-78


def train(name):
    os.system(f"python train.py {name}")  # expect: CWE-78


with gr.Blocks() as page:
    box = gr.Textbox()
    gr.Button().click(train, [box])


class Worker(worker_pb2_grpc.WorkerServicer):
    def Run(self, request, context):
        return pickle.loads(request.payload)  # expect: CWE-502


async def serve(reader, writer):
    pickle.loads(await reader.readexactly(100))  # expect: CWE-502


async def main():
    import asyncio

    await asyncio.start_server(serve, "0.0.0.0", 9000)
