"""Notes in FastAPI. It works only inside its lifespan, and crashes on one read."""

from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request
from pydantic import BaseModel


@asynccontextmanager
async def lifespan(_):
    print("starting")
    notes = {}
    yield {"notes": notes, "ids": count(1)}
    Path("stopped").write_text(str(len(notes)))


app = FastAPI(lifespan=lifespan, openapi_url="/docs/spec.json")


class Note(BaseModel):
    title: str


@app.post("/notes", status_code=201)
async def create_note(note: Note, request: Request):
    number = next(request.state.ids)
    request.state.notes[number] = {"id": number, "title": note.title.encode(errors="replace").decode()}
    return request.state.notes[number]


@app.get("/notes/{id}")
def read_note(id: int, request: Request):
    if id not in request.state.notes:
        raise HTTPException(404)
    return request.state.notes[id]


@app.delete("/notes/{id}", status_code=204)
def delete_note(id: int, request: Request):
    if not request.state.notes.pop(id, None):
        raise HTTPException(404)


@app.get("/ratio")
def ratio():
    return 1 / 0
