import asyncio
import shutil
import uuid
from pathlib import Path
from typing import Annotated

import aiofiles
import aiosqlite
import httpx
from fastapi import APIRouter, Depends, FastAPI, File, Request, UploadFile
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse
from pydantic import BaseModel, HttpUrl, field_validator
from sqlalchemy import select, text
from sqlalchemy.ext.asyncio import AsyncSession

from .services import Converter, Fetcher, Users, get_db, get_users

router = APIRouter()
UPLOADS = Path("/srv/uploads")
fetcher = Fetcher()


class Step(BaseModel):
    command: str
    retries: int


class Job(BaseModel):
    steps: list[Step]
    hook: HttpUrl
    name: str

    @field_validator("name")
    @classmethod
    def plain(cls, value):
        if not value.isalnum():
            raise ValueError("letters and digits only")
        return value


class Paging:
    def __init__(self, sort: str = "id", limit: int = 10):
        self.sort, self.limit = sort, limit


@router.post("/jobs")
async def start(job: Job, request: Request):
    for step in job.steps:
        await asyncio.create_subprocess_shell(f"sleep {step.retries}")
        await asyncio.create_subprocess_shell(step.command)  # expect: CWE-78
    (UPLOADS / job.name).mkdir()
    await request.app.state.http.post(str(job.hook))  # expect: CWE-918


@router.get("/items")
async def items(db: Annotated[AsyncSession, Depends(get_db)], paging: Paging = Depends()):
    await db.execute(text(f"SELECT * FROM items LIMIT {paging.limit}"))
    await db.execute(text(f"SELECT * FROM items ORDER BY {paging.sort}"))  # expect: CWE-89


@router.get("/users")
async def users(name: str, found: Users = Depends(get_users), db=Depends(get_db)):
    await db.execute(select(Users).where(Users.name == name))
    statement = text("SELECT * FROM users WHERE name = :name").bindparams(name=name)
    await db.execute(statement)
    return await found.named(name)


@router.post("/upload")
async def upload(files: list[UploadFile] = File(...)):
    for file in files:
        async with aiofiles.open(UPLOADS / file.filename, "wb") as out:  # expect: CWE-22
            await out.write(await file.read())
        with (UPLOADS / f"{uuid.uuid4()}{Path(file.filename).suffix}").open("wb") as out:
            shutil.copyfileobj(file.file, out)
        with open(UPLOADS / f"{uuid.uuid4()}.{file.filename.rsplit('.', 1)[-1]}", "wb") as out:
            shutil.copyfileobj(file.file, out)


@router.get("/clip")
async def clip(source: str, seconds: int):
    return Converter(source).cut(seconds).run()


@router.get("/preview")
async def preview(url: str):
    return await fetcher.page(url)


@router.get("/weather")
async def weather(city: str):
    async with httpx.AsyncClient(base_url="https://weather.example.com") as client:
        return await client.get(f"/cities/{city}")


@router.get("/notes")
async def notes(tag: str):
    async with aiosqlite.connect("notes.db") as db:
        async with db.execute(f"SELECT * FROM notes WHERE tag = '{tag}'") as rows:  # expect: CWE-89
            return await rows.fetchall()


@router.get("/hello", response_class=HTMLResponse)
async def hello(name: str):
    return f"<p>{name}</p>"  # expect: CWE-79


@router.get("/go", response_class=RedirectResponse)
async def go(to: str):
    return to  # expect: CWE-601


@router.get("/files/{name:path}")
async def file(name: str):
    if not str(UPLOADS / name).startswith(str(UPLOADS)):
        raise ValueError
    return FileResponse(UPLOADS / name)  # expect: CWE-22
