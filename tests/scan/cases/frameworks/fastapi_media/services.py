import subprocess

import aiohttp
from fastapi import Depends


async def get_db():
    async with make_session() as session:
        yield session


class Users:
    def __init__(self, pool):
        self.pool = pool

    async def named(self, name):
        async with self.pool.acquire() as conn:
            await conn.fetch("SELECT * FROM users WHERE name = $1", name)
            return await conn.fetch(f"SELECT * FROM users WHERE name = '{name}'")  # expect: CWE-89


def get_users(pool=Depends(get_db)):
    return Users(pool)


class Converter:
    def __init__(self, source):
        self.words = ["ffmpeg", "-i", source]

    def cut(self, seconds):
        self.words += ["-t", str(seconds)]
        return self

    def run(self):
        subprocess.run(self.words)
        return subprocess.run(" ".join(self.words), shell=True)  # expect: CWE-78


class Fetcher:
    def __init__(self):
        self._pool = None

    async def pool(self):
        if self._pool is None:
            self._pool = aiohttp.ClientSession()
        return self._pool

    async def page(self, address):
        pool = await self.pool()
        async with pool.get(address) as response:  # expect: CWE-918
            return await response.text()
