from fastapi import APIRouter, Depends, HTTPException, Form, File, UploadFile, Body, Request
from fastapi.templating import Jinja2Templates
from fastapi.responses import RedirectResponse, FileResponse, StreamingResponse
from pydantic import BaseModel, field_validator, constr
from typing import List, Optional
import subprocess, os, aiofiles, httpx, yaml, sqlite3, shutil
from uuid import UUID
from app.deps import get_db, get_user
from app import schemas, crud
from app.models import User

router = APIRouter()


class In(BaseModel):
    ids: List[int]
    name: constr(pattern=r"^\w+$")
    opts: Optional[dict] = None
    path: str


class Svc:
    def __init__(self, db=Depends(get_db)):
        self.db = db
        self.table = "t"

    async def find(self, q):
        return await self.db.execute(f"SELECT * FROM {self.table} WHERE a LIKE '%{q}%'")  # expect: CWE-89

    async def all(self):
        return await self.db.execute(f"SELECT * FROM {self.table}")


@router.post("/x/{uid}")
async def x(
    uid: UUID,
    body: In,
    item: schemas.Item,
    svc: Svc = Depends(),
    user: User = Depends(get_user),
    db=Depends(get_db),
    q: str = Form(...),
    f: UploadFile = File(...),
):
    await svc.find(q)
    await svc.all()
    db.execute(f"DELETE FROM t WHERE id IN ({','.join(map(str, body.ids))}) AND u = '{uid}' AND n = '{body.name}'")
    db.execute(f"DELETE FROM t WHERE o = {user.id}")
    db.execute(f"DELETE FROM t WHERE o = '{item.title}'")  # expect: CWE-89
    async with aiofiles.open(f"/up/{f.filename}", "wb") as out:  # expect: CWE-22
        await out.write(await f.read())
    with open("/up/x", "wb") as o:
        shutil.copyfileobj(f.file, o)
    yaml.load(await f.read(), Loader=yaml.Loader)  # expect: CWE-502
    rec = crud.get_file(db, q)
    FileResponse(rec.path)
    os.remove(body.model_dump()["path"])  # expect: CWE-22
    async with httpx.AsyncClient() as c:
        r = await c.get(body.opts["u"])  # expect: CWE-918
    return RedirectResponse(f"/items/{q}")
