"""A label says much twice: in its highlights, and in full."""

from collections.abc import Iterable

from assay.ask.language import grammar
from assay.ask.retrieve.findings import Pick

COMPARED = 60  # passages that a later one may repeat
SAME_FACT = 0.8  # the share of its words that a repetition has in common with what it repeats
FEW_WORDS = 4


def _needs_its_headings(pick: Pick, words: set[str]) -> bool:
    """The same words under another heading may be for another patient."""
    return len(words) < FEW_WORDS or pick.passage.kind == "row" or pick.has_amount


def _adds_a_fact(pick: Pick, other: Pick, added: set[str]) -> bool:
    """One more word may be "not", a figure or a name."""
    is_plain = all(grammar.is_ordinary(word, pick.book.language) for word in added)
    return not is_plain or pick.has_any(grammar.DENIALS) != other.has_any(grammar.DENIALS)


def _repeats(pick: Pick, words: set[str], other: Pick, theirs: set[str]) -> bool:
    is_alike = len(words & theirs) >= SAME_FACT * max(len(words), len(theirs) / 2)
    if not is_alike or other.book is not pick.book or pick.span or other.span:
        return False
    is_for_the_same = pick.context == other.context or not _needs_its_headings(pick, words)
    return is_for_the_same and not _adds_a_fact(pick, other, words - theirs)


def without_repeats(picks: Iterable[Pick]) -> list[Pick]:
    kept: list[tuple[Pick, set[str]]] = []
    for pick in dict.fromkeys(picks):
        words = set(pick.terms.split()) - grammar.FUNCTION_STEMS
        if not (words and any(_repeats(pick, words, *each) for each in kept[:COMPARED])):
            kept.append((pick, words))
    return [pick for pick, _ in kept]
