import os

import graphene
import strawberry


class Query(graphene.ObjectType):
    def resolve_disk(self, info, folder):
        os.system("du " + info.context.home)
        return os.popen("du " + folder).read()  # expect: CWE-78


@strawberry.type
class Mutation:
    @strawberry.mutation
    def wait(self, seconds: int, note: str) -> None:
        os.system(f"sleep {seconds}")
        os.system(f"logger {note}")  # expect: CWE-78
