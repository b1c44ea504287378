"""What the frameworks' data files say, taken together."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from assay.scan import libraries
from assay.scan.libraries import data

DATA = data.load(Path(__file__).parent)

VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
FRAMEWORKS = data.listed_in(DATA, "packages")
# A string that one of their handlers returns is sent as HTML.
HTML_FRAMEWORKS = data.listed_in(DATA, "html_packages")
# They fill every parameter of a handler from the request.
TYPED_FRAMEWORKS = data.listed_in(DATA, "typed_packages")
REQUEST_FIRST_FRAMEWORKS = data.listed_in(DATA, "request_first_packages")
SOURCE_PACKAGES = (FRAMEWORKS - data.listed_in(DATA, "pervasive_packages")) | data.listed_in(
    [*DATA, *libraries.DATA], "source_packages"
)


def tables(key: str) -> list[Mapping[str, Any]]:
    return [entry for document in DATA for entry in document.get(key, ())]
