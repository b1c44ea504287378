"""The levels of a list, and what leads in to one."""

from dataclasses import replace
from itertools import groupby

from assay.ask.documents import Block
from assay.ask.language.quantities import has_dose

MAX_BARE_LEAD = 120  # characters


def depth_of(block: Block) -> int:
    return block.level + 1 if block.kind == "item" else 0


def with_bullets_ranked(blocks: list[Block]) -> list[Block]:
    """A list may show its levels by its bullets alone, without indenting them."""
    ranked: list[Block] = []
    for _, run in groupby(blocks, lambda block: block.level if block.kind == "item" else None):
        items = list(run)
        bullets = list(dict.fromkeys(block.marker[:1] for block in items if not block.marker[:1].isalnum()))
        is_nested = items[0].kind == "item" and len(bullets) > 1 and all(bullets)
        ranked += [
            replace(block, level=block.level + 1) if is_nested and block.marker[:1] != bullets[0] else block
            for block in items
        ]
    return ranked


def is_within_list(previous: Block, block: Block, following: Block | None) -> bool:
    """A paragraph with a dose between two items may go on from the first."""
    is_between = following is not None and depth_of(previous) == depth_of(following) > 0
    return is_between and block.kind == "text" and has_dose(block.text)


def leads_list(sentence: str, block: Block, following: Block) -> bool:
    """A lead-in needs no colon: "If you have kidney problems", and then a list."""
    depth = depth_of(block)
    is_unended = sentence[-1:] not in ".:" if depth else sentence[-1:].isalpha() and not has_dose(sentence)
    return depth_of(following) > depth and is_unended and len(sentence) < MAX_BARE_LEAD
