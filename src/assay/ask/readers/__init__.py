"""Files to blocks of text. A reader takes a file's bytes, and raises Unreadable if it can use none."""

from collections.abc import Callable, Iterable

from assay.ask.documents import Part

Reader = Callable[[bytes], Iterable[Part]]
