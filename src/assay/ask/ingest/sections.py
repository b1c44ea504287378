"""Parting blocks into sections."""

from assay.ask.documents import Block, Section


def sections_at(blocks: list[Block], starts: list[int], first_title: str) -> list[Section]:
    """`starts` are the blocks that are titles. What comes before the first stands under `first_title`."""
    edges = [*starts, len(blocks)]
    return [Section(first_title, blocks[: edges[0]])] + [
        Section(blocks[start].text.rstrip(": "), blocks[start + 1 : end], printed=as_printed(blocks[start]))
        for start, end in zip(starts, edges[1:], strict=True)
    ]


def as_printed(title: Block) -> str:
    return f"{title.marker} {title.original}"
