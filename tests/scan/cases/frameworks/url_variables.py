import os

from aiohttp import web

routes = web.RouteTableDef()


async def by_number(request):
    os.system("du " + request.match_info["number"])


async def by_name(request):
    os.system("du " + request.match_info["name"])  # expect: CWE-78


@routes.get("/{year:[0-9]{4}}/{name}")
async def by_year(request):
    os.system("du " + request.match_info["year"])
    os.system("du " + request.match_info["name"])  # expect: CWE-78


app = web.Application()
app.router.add_get(r"/{number:\d+}", by_number)
app.router.add_get("/{name}", by_name)
