import os

from fastapi import Depends, FastAPI

api = FastAPI()


class Sorting:
    def __call__(self, order: str):
        return order


@api.get("/")
def listing(column: str, way: str, shown: list[str], order=Depends(Sorting())):
    os.system("ls " + order)  # expect: CWE-78
    if (column, way) in {("size", "up"), ("time", "down")} and {"a", "b"}.issuperset(shown):
        os.system(f"ls {column} {way} " + ",".join(shown))
