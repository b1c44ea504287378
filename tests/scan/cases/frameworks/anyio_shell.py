"""AnyIO gives a string to a shell, and Trio does when asked."""
import anyio
import trio
from fastapi import FastAPI

app = FastAPI()


@app.post("/size")
async def size(folder: str):
    await anyio.run_process("du -s " + folder)  # expect: CWE-78
    await anyio.open_process(f"du -s {folder}")  # expect: CWE-78
    await trio.run_process("du -s " + folder, shell=True)  # expect: CWE-78
    await anyio.run_process(["du", "-s", "--", folder])
