import aiohttp
from aiohttp import web

routes = web.RouteTableDef()


@routes.get("/users/{name}")
async def user(req):
    async with req.app["db"].acquire() as connection, connection.cursor() as cursor:
        await cursor.execute(f"SELECT * FROM users WHERE name = '{req.match_info['name']}'")  # expect: CWE-89
    web.Response(text=req.query["echo"])
    return web.Response(text=req.query["echo"], content_type="text/html")  # expect: CWE-79


async def proxy(incoming):
    data = await incoming.json()
    async with aiohttp.ClientSession() as session, session.get(data["url"]) as reply:  # expect: CWE-918
        return web.Response(body=await reply.read(), content_type="text/html")


class Login(web.View):
    async def post(self):
        form = await self.request.post()
        raise web.HTTPFound(location=form["next"])  # expect: CWE-601


async def download(request):
    return web.FileResponse("/srv/" + request.rel_url.query["f"])  # expect: CWE-22


def create():
    app, admin = web.Application(), None
    admin = web.Application()
    app.add_routes(routes)
    app.router.add_post("/proxy", proxy)
    app.router.add_view("/login", Login)
    admin.add_routes([web.get("/download", download)])
    app.add_subapp("/admin", admin)
    return app
