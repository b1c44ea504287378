"""Model fields and application state, in several frameworks."""

import os, subprocess, pickle, base64, requests, httpx, aiofiles, graphene, shutil, jinja2, asyncio
import tornado.web
from pathlib import Path
from django.db import models, connection
from django import forms
from django.http import HttpResponse, HttpResponseRedirect, FileResponse, StreamingHttpResponse
from django.shortcuts import redirect, get_object_or_404, render
from django.utils.safestring import mark_safe
from django.template import Template, Context, engines
from django.views.generic import DetailView
from fastapi import FastAPI, Request, UploadFile, Depends, File, Header
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel
from aiohttp import web


class Page(models.Model):
    title = models.CharField(max_length=3)
    state = models.CharField(choices=X)
    hook = models.URLField()
    folder = models.CharField()


class PageForm(forms.ModelForm):
    class Meta:
        model = Page
        fields = ["hook"]


def edit(request):
    f = PageForm(request.POST)
    if f.is_valid():
        f.save()


def fire(request, pk):
    p = get_object_or_404(Page, pk=pk)
    requests.post(p.hook)  # expect: CWE-918
    open("/a/" + p.folder)
    mark_safe(p.state)
    return HttpResponse("<h1>%s</h1>" % p.title)  # expect: CWE-79


class D(DetailView):
    model = Page

    def render_to_response(self, ctx):
        return HttpResponse("<b>" + self.object.title)  # expect: CWE-79

    def other(self):
        return HttpResponse("<b>" + self.get_object().title)  # expect: CWE-79


def up(request, project_id):
    name = request.POST.get("name", False)
    curs = connection.cursor()
    curs.execute("insert into f (a) values ('%s')" % (name,))  # expect: CWE-89
    Page.objects.raw("select * from a where x='%s'" % name)  # expect: CWE-89
    Page.objects.filter(a=1).extra(where=["a = %s" % name])  # expect: CWE-89
    engines["django"].from_string("a" + name)  # expect: CWE-1336
    r = HttpResponse()
    r.content = "<b>" + name  # expect: CWE-79
    r["Location"] = name  # expect: CWE-601
    StreamingHttpResponse(name)  # expect: CWE-79
    return redirect(request.GET.get("next", "/"))  # expect: CWE-601


def code(request):
    data = base64.b64decode(request.POST["a"])
    exec(data)  # expect: CWE-94


def dl(request, name):
    return FileResponse(open(os.path.join("/a", name), "rb"))  # expect: CWE-22


app = FastAPI()


class In(BaseModel):
    url: str
    n: int


class Store:
    def load(self, k):
        return Path("/d", k).read_text()  # expect: CWE-22


@app.on_event("startup")
async def st():
    app.state.store = Store()


@app.post("/a")
async def a(b: In, request: Request, f: UploadFile = File(...), x: str = Header(None)):
    async with httpx.AsyncClient() as c:
        await c.get(b.url)  # expect: CWE-918
    os.system(f"a {b.n}")
    request.app.state.store.load(b.url)
    with open(f"/up/{f.filename}", "wb") as o:  # expect: CWE-22
        shutil.copyfileobj(f.file, o)
    pickle.loads(await f.read())  # expect: CWE-502
    await asyncio.create_subprocess_shell("a " + x)  # expect: CWE-78
    return jinja2.Environment().from_string("hi " + x).render()  # expect: CWE-1336


@app.get("/h", response_class=HTMLResponse)
def h(q: str):
    return f"<b>{q}</b>"  # expect: CWE-79


async def runq(q, conn=None):
    db = await get_db()
    return await db.execute(q)


@app.get("/s")
async def s(u: str):
    return await runq(f'SELECT * FROM users WHERE u = "{u}"')  # expect: CWE-89


@app.get("/s2")
async def s2(u: str):
    return await runq(f'SELECT * FROM users WHERE v = "{u}"')  # expect: CWE-89


class T(tornado.web.RequestHandler):
    def post(self):
        f = self.request.files["f"][0]
        open("/tmp/" + f["filename"], "wb")  # expect: CWE-22
        self.render("a.html", q=self.get_argument("q"))
        p = subprocess.Popen("ping " + self.get_argument("s"), shell=True)  # expect: CWE-78


class M(graphene.Mutation):
    def mutate(self, info, host, port=80):
        run_cmd(f"curl {host}")  # expect: CWE-78


def run_cmd(c):
    return os.popen(c).read()


class Q(graphene.ObjectType):
    def resolve_x(self, info, arg=None):
        return run_cmd("ps {}".format(arg))  # expect: CWE-78


async def ah(request):
    d = await request.post()
    await request.app["dao"].create(d["n"])
    raise web.HTTPFound(request.query["n"])  # expect: CWE-601


class Dao:
    async def create(self, n):
        await self.c.execute("INSERT INTO s (n) VALUES ('%(n)s')" % {"n": n})  # expect: CWE-89


def init(app):
    app["dao"] = Dao()
