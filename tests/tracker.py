"""A FastAPI issue tracker whose faults can be switched on one at a time. Its spec is FastAPI's own."""

import itertools
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Annotated, Literal

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Query
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field

import assay

USER = {"Authorization": "Bearer token-of-the-first"}
OTHER = {"Authorization": "Bearer token-of-the-second"}

Text = Annotated[str, Field(max_length=200)]


class NewProject(BaseModel):
    name: Text


class Project(NewProject):
    id: int
    owner: str


class TaskChange(BaseModel):
    description: Text | None = None
    points: Annotated[int, Field(ge=0, le=1000)] | None = None


class NewTask(TaskChange):
    title: Text
    points: Annotated[int, Field(ge=0, le=1000)]
    state: Literal["todo", "done"]


class Task(NewTask):
    id: int
    project_id: int


class Tasks(BaseModel):
    items: list[Task]
    total: int


def build(fault):
    app, ids, projects, tasks = FastAPI(), itertools.count(100), {}, {}
    projects[1] = {"id": 1, "name": "Payroll", "owner": "first"}
    tasks[2] = {"id": 2, "project_id": 1, "title": "Pay everyone", "points": 3, "state": "todo"}

    @app.exception_handler(RequestValidationError)
    async def refuse(_, error):
        details = [
            {key: entry[key] for key in ("loc", "type")} | {"msg": ascii(entry["msg"])}
            for entry in error.errors()
        ]
        return JSONResponse({"detail": details}, 422)

    async def user(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ):
        return given and given.credentials.removeprefix("token-of-the-")

    Who = Annotated[str | None, Depends(user)]

    def known(who):
        if who not in ("first", "second"):
            raise HTTPException(401)
        return who

    def project_of(who, key, *, anyone=False):
        known(who)
        if key not in projects or (projects[key]["owner"] != who and not anyone):
            raise HTTPException(404)
        return projects[key]

    def task_of(who, project_id, key):
        project_of(who, project_id)
        if tasks.get(key, {}).get("project_id") != project_id:
            raise HTTPException(404)
        return tasks[key]

    @app.post("/projects", status_code=201)
    async def create_project(form: NewProject, who: Who) -> Project:
        owner = who or "first" if fault == "open_write" else known(who)
        key = next(ids)
        projects[key] = {"id": key, "owner": owner, **form.model_dump()}
        return projects[key]

    @app.get("/projects")
    async def list_projects(who: Who) -> list[Project]:
        who = who or "first" if fault == "open_read" else known(who)
        return [project for project in projects.values() if project["owner"] == who]

    @app.get("/projects/{project_id}")
    async def read_project(project_id: int, who: Who) -> Project:
        return project_of(who, project_id, anyone=fault == "foreign_read")

    @app.delete("/projects/{project_id}", status_code=204)
    async def delete_project(project_id: int, who: Who):
        project_of(who, project_id, anyone=fault == "foreign_delete")
        del projects[project_id]
        for key in [key for key, task in tasks.items() if task["project_id"] == project_id]:
            del tasks[key]

    @app.post("/projects/{project_id}/tasks", status_code=201)
    async def create_task(project_id: int, form: NewTask, who: Who) -> Task:
        project_of(who, project_id)
        if fault == "nul" and "\0" in form.title:
            return JSONResponse({}, 500)
        task = {"id": next(ids), "project_id": project_id, **form.model_dump()}
        tasks[task["id"]] = task | ({"description": None} if fault == "unsaved" else {})
        return task

    @app.get("/projects/{project_id}/tasks")
    async def list_tasks(
        project_id: int,
        who: Who,
        state: Literal["todo", "done"] | None = None,
        min_points: int | None = None,
        search: str | None = None,
        sort: Literal["points", "-points"] | None = None,
        limit: Annotated[int, Query(ge=1, le=100)] = 20,
        page: Annotated[int, Query(ge=1)] = 1,
    ) -> Tasks:
        project_of(who, project_id)
        rows = [task for task in tasks.values() if task["project_id"] == project_id]
        rows = rows[:-1] if fault == "unlisted" else rows
        if state and fault != "ignored_filter":
            rows = [row for row in rows if row["state"] == state][fault == "eager_filter" :]
        if min_points is not None and fault != "ignored_bound":
            rows = [row for row in rows if row["points"] >= min_points]
        if search and fault != "ignored_search":
            rows = [row for row in rows if search in row["title"]]
        if sort:
            rows.sort(key=lambda row: row["points"], reverse=(sort[0] == "-") != (fault == "wrong_order"))
        start = (page - 1) * (limit + {"overlap": -1, "gap": 1}.get(fault, 0))
        shown = rows[start : start + limit + (fault == "long_page")]
        return {"items": shown, "total": len(rows) + {"high_total": 2, "low_total": -1}.get(fault, 0)}

    @app.get("/projects/{project_id}/tasks/{task_id}")
    async def read_task(project_id: int, task_id: int, who: Who) -> Task:
        return task_of(who, project_id, task_id)

    @app.patch("/projects/{project_id}/tasks/{task_id}")
    async def change_task(project_id: int, task_id: int, form: TaskChange, who: Who) -> Task:
        task, changes = task_of(who, project_id, task_id), form.model_dump(exclude_none=True)
        if fault == "silent_update":
            changes.pop("points", None)
        task.update(({"points": 0} if fault == "patch_resets" else {}) | changes)
        return task

    @app.delete("/projects/{project_id}/tasks/{task_id}", status_code=204)
    async def delete_task(project_id: int, task_id: int, who: Who):
        task_of(who, project_id, task_id)
        if fault != "undeleted":
            del tasks[task_id]

    return app, lambda: repr((projects, tasks))


@contextmanager
def tracker(fault=None):
    app, snapshot = build(fault)
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            yield SimpleNamespace(url=url, snapshot=snapshot, spec=assay.load(f"{url}/openapi.json"))
        finally:
            server.should_exit = True
            thread.join()
