import asyncio
import os
import subprocess
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal, Optional

import asyncpg
import httpx
from fastapi import APIRouter, BackgroundTasks, Depends, FastAPI, Header, Query, Request, UploadFile, WebSocket
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from pydantic import BaseModel, Field, HttpUrl
from sqlalchemy import text
from sqlalchemy.orm import Session

app = FastAPI()
router = APIRouter(prefix="/tools")


class Order(str, Enum):
    new = "new"


class Target(BaseModel):
    host: str
    port: int


class Probe(BaseModel):
    target: Target
    count: int = 1
    label: str = Field(pattern=r"^[a-z]+$")
    hook: HttpUrl


def database():
    yield Session()


def tenant(x_tenant: str = Header()):
    return x_tenant


def current_user(token: str = Header(), db: Session = Depends(database)):
    return db.query("User").filter_by(token=token).first()


Database = Annotated[Session, Depends(database)]


def notify(url):
    httpx.post(url)  # expect: CWE-918


@router.get("/items/{name}")
def items(name: str, db: Database, order: Order, way: Literal["a"], limit: Optional[int] = None, page: int | None = 0):
    db.execute(text(f"SELECT * FROM items ORDER BY {order.value} {way} LIMIT {limit} OFFSET {page}"))
    db.execute(text(f"SELECT * FROM items WHERE name = '{name}'"))  # expect: CWE-89
    return f"<b>{name}</b>"


@router.post("/probe")
async def probe(body: Probe, tasks: BackgroundTasks, where=Depends(tenant), user=Depends(current_user)):
    os.system(f"ping -c {body.count} -p {body.target.port} {body.label} {user.home}")
    os.system(f"ping {body.target.host}")  # expect: CWE-78
    await asyncio.create_subprocess_shell("du " + where)  # expect: CWE-78
    tasks.add_task(notify, str(body.hook))
    connection = await asyncpg.connect()
    await connection.fetch(f"SELECT * FROM hosts WHERE name = '{body.target.host}'")  # expect: CWE-89


@app.get("/page", response_class=HTMLResponse)
def page(q: str, code: Annotated[str, Query(pattern=r"^\d+$")]):
    subprocess.run("show " + code, shell=True)
    if not q:
        return HTMLResponse(f"<p>{code}</p>")
    return f"<p>{q}</p>"  # expect: CWE-79


@app.post("/files/{name:path}")
async def files(name: str, upload: UploadFile, request: Request):
    (Path("/srv") / upload.filename).write_bytes(await upload.read())  # expect: CWE-22
    eval((await request.json())["e"])  # expect: CWE-94
    RedirectResponse(url=request.query_params["next"])  # expect: CWE-601
    return FileResponse(f"/srv/{name}")  # expect: CWE-22


@app.websocket("/shell")
async def shell(socket: WebSocket):
    while True:
        os.system(await socket.receive_text())  # expect: CWE-78


app.include_router(router, prefix="/v1")
