"""The levels of a list, and what leads in to one."""

from dataclasses import replace

from assay.ask.documents import Block
from assay.ask.language.quantities import has_dose

MAX_BARE_LEAD = 120  # characters


def depth_of(block: Block) -> int:
    return block.level + 1 if block.kind == "item" else 0


def with_bullets_ranked(blocks: list[Block]) -> list[Block]:
    """A list may show its levels by its bullets alone, without indenting them."""
    bullets: dict[int, list[str]] = {}  # at each indent, in the order in which they first come
    ranked: list[Block] = []
    for before, block in zip([Block(""), *blocks], blocks, strict=False):
        if "item" not in (before.kind, block.kind) or block.kind in ("heading", "label"):
            bullets.clear()
        bullet = block.marker[:1] if block.kind == "item" else ""
        seen = bullets.setdefault(block.level, [])
        seen += [bullet] * (bool(bullet) and not bullet.isalnum() and bullet not in seen)
        ranked.append(replace(block, level=block.level + 1) if bullet in seen[1:] else block)
    return ranked


def is_within_list(previous: Block, block: Block, following: Block | None) -> bool:
    """A paragraph between two items may go on from the first."""
    is_between = following is not None and previous.kind == following.kind == "item"
    return is_between and block.kind == "text" and not block.text.endswith(":")


def leads_list(sentence: str, block: Block, following: Block) -> bool:
    """A lead-in needs no colon: "If you have kidney problems", and then a list."""
    depth = depth_of(block)
    is_unended = sentence[-1:] not in ".:" if depth else sentence[-1:].isalpha() and not has_dose(sentence)
    return depth_of(following) > depth and is_unended and len(sentence) < MAX_BARE_LEAD
