"""Finding labels: the headings that are only an emphasised line, or are run in with their text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from assay.ask.documents import Block, Emphasis, Span
from assay.ask.ingest.flattened_rows import AMOUNT
from assay.ask.ingest.lists import depth_of
from assay.ask.ingest.nodes import INDENT, TOPIC
from assay.ask.ingest.qualifiers import Qualifiers
from assay.ask.ingest.titles import ORDINAL, is_everyday
from assay.ask.language.quantities import has_dose
from assay.ask.readers.typography import ENDED, ENUMERATOR, any_of, is_dangling

MAX_WORDS = 18
MAX_EMPHASISED_WORDS = 70
MAX_LINE = 160  # characters
MAX_GUESSED_WORDS = 8  # where nothing but its brevity shows a label

DEPENDENT = re.compile(rf"{any_of('dependent')}\b")
_REMARK = re.compile(rf"{any_of('remark')}\b")
_PROHIBITION = re.compile(rf"{any_of('prohibition')}\b")
INSTRUCTION = re.compile(rf"{any_of('instruction')}\b")
_ANNOUNCING = re.compile(rf"\b{any_of('announcing')}(?!\w)")
_UP_TO_COLON = re.compile(
    r"((?:(?:\d\d?[.)]|\(?[a-z\d]\)) (?=[A-ZĐ]))?"
    r"(?:[^:;.()\[\]]|\([^()]*\)|\[[^\]]*\]|\.(?=\S)){2,160}?)\*? ?:\*?(?: |$|(?=[^\W\d]))"
)
_UP_TO_DASH = re.compile(
    r"([A-ZĐ][^\W\d]+(?: [^\W\d]+){0,4}(?: \([^()]*\))?)(?: ?(?:\u2014|--|\u2192) ?| [-\u2013] )(?=\d)"
)
_AFTER_SPAN = re.compile(r" ?(?P<sign>:|[-–—](?= ))? ?")  # noqa: RUF001
_SENTENCE_END = re.compile(r"[a-z)]\. [A-Z(]|\( ?\d[\d., ]*\)$|\]$")
_BARE_ROW = re.compile(r"[<>≥≤]? ?\d[^:]{0,20}[^\W\d] \d[^:]{0,40}(?<!\.)")
_CAPITAL = re.compile(r"(?<=[A-Za-z)]) (?=[A-Z][a-z]|[A-Z]{6})")
_WHOLE_LABEL = re.compile(rf"(?:{any_of('age_group')}|{any_of('whole_label')})(?<!Adult)")
_PHASE = re.compile(rf"{any_of('phase')}(?: [A-Za-z]+)?")
_ADJECTIVE = re.compile(r"(?:ed|al|ic|ous)$")
_TITLE_REST = re.compile(
    rf"{any_of('title_rest')}\b|{any_of('connector')} [A-Z]|{any_of('title_end')}\b|Use|In[fj]"
)
_BEFORE_AMOUNT = re.compile(rf"([A-ZĐ][^:;.,()]{{2,70}}?),? (?={AMOUNT})")
_VERB = re.compile(rf"\b(?:{'|'.join(map(any_of, ('instruction', 'giving', 'alternative', 'limit')))})\b")
_NARROWER = re.compile(rf"(?:{any_of('people')}|\w+ Route)\b")
_SEAM = re.compile(r"; |(?<=[^\W_]|\)) (?=[A-ZĐ])|(?<=[gl]) (?=[<>≥≤]|\d+ ?- ?\d)")


class RunIn(NamedTuple):
    text: str
    emphasis: Emphasis
    end: int  # where the text after it starts
    announces: bool = False  # it is a lead-in, and not a label


def _span_at(block: Block, start: int) -> Span | None:
    index = bisect_right(block.spans, start, key=lambda span: span.start)
    return block.spans[index - 1] if index and start < block.spans[index - 1].end else None


def emphasis_at(block: Block, start: int) -> Emphasis:
    return span.emphasis if (span := _span_at(block, start)) else Emphasis.NONE


def is_announcing(text: str, emphasis: Emphasis = Emphasis.NONE) -> bool:
    most = MAX_WORDS if emphasis is Emphasis.NONE else MAX_EMPHASISED_WORDS
    return len(text.split()) > most or bool(_ANNOUNCING.search(text))


def is_bare_row(line: str) -> bool:
    """A table's row that was copied as a line: "5-10 kg 25 mg 3"."""
    return bool(_BARE_ROW.fullmatch(line)) and has_dose(line)


def heads_columns(line: str, following: str) -> bool:
    """It has a capital for each figure of the row below."""
    capitals = sum(word[0].isupper() for word in line.split())
    return is_bare_row(following) and capitals == sum(word[0].isdigit() for word in following.split()) > 1


def is_remark(text: str) -> bool:
    return bool(_REMARK.match(text))


def prohibits(text: str) -> bool:
    return bool(_PROHIBITION.match(text))


def is_statement(text: str) -> bool:
    return bool(DEPENDENT.match(text)) or is_remark(text) or prohibits(text)


def with_numbered_labels(blocks: list[Block]) -> Iterator[Block]:
    """A list of one short item, with a paragraph after it, is a numbered heading: "1. Pneumonia"."""
    for before, block, after in zip(
        [Block(""), *blocks], blocks, [*blocks[1:], Block("", "cut")], strict=False
    ):
        is_lone = block.kind == "item" and before.kind != "item" and after.kind in ("text", "label")
        is_brief = is_lone and len(block.text.split()) <= MAX_GUESSED_WORDS and ":" not in block.text
        is_title = (
            is_brief
            and not before.text.endswith(":")
            and not has_dose(block.text)
            and not is_statement(block.text)
        )
        heads_more = has_dose(after.text) or (is_title and not ENDED.search(after.text.rstrip(":")))
        if is_title and heads_more and (block.text[-1] != "." or len(block.text.split()) < 3):
            yield replace(block, kind="label", level=0, spans=[Span(0, len(block.text), Emphasis.BOLD)])
        else:
            yield block


class Labels:
    def __init__(self, qualifiers: Qualifiers) -> None:
        self._qualifiers = qualifiers

    def is_line(self, block: Block, previous: Block, following: Block | None, *, is_measured: bool) -> bool:
        """Whether the block is a label for the blocks after it."""
        if following is None or following.kind == "heading" or block.kind not in ("label", "text", "item"):
            return False
        text = ENUMERATOR.sub("", block.text)
        heads_indented = (
            is_measured and following.indent >= block.indent + INDENT and following.kind != "item"
        )
        if heads_indented and _could_be_plain_label(text, MAX_LINE):
            return True
        if block.kind == "item":
            # "age ≥ 80 years" and "weight ≤ 60 kg" are criteria, and the first does not head the second.
            if following.level == block.level and _is_criterion(text) and _is_criterion(following.text):
                return False
            is_above_table = following.kind in ("row", "unreadable")
            deeper = 1 if is_above_table else following.level - block.level
            return (
                is_measured
                and (following.kind == "item" or is_above_table)
                and self._heads_items(text, deeper)
            )
        if prohibits(text) and following.kind not in ("item", "row") and len(text.split()) > 3:
            return False
        if block.kind == "label":
            return _is_emphasised_line(text, block)
        if not _could_be_plain_label(text):
            return False
        is_brief = is_measured and len(text.split()) <= MAX_GUESSED_WORDS
        heads_dose = is_brief and (
            has_dose(following.text)
            or following.kind == "item"
            or text != block.text
            or bool(ORDINAL.match(text))
        )
        # Elsewhere, "Pregnancy" may as well be the first line of a list.
        heads_prose = is_measured or (_is_paragraph(following) and not _is_list_line(previous))
        names_people = heads_prose and self._qualifiers.names_people(text)
        return heads_dose or names_people or _is_title(block, previous, following)

    def is_stray(self, block: Block, previous: Block, following: Block) -> bool:
        """Among doses, words that are neither a sentence nor a dose may be a condition on what follows."""
        text = block.text
        is_fragment = text[-1] not in ":;!" and (not ENDED.search(text) or _is_few_words(text))
        is_entry = block.kind == "item" and any(
            other.kind == "item" and other.level == block.level and not has_dose(other.text)
            for other in (previous, following)
        )
        is_last_of_list = block.kind == "item" and (
            text[0].islower() or 0 < depth_of(following) < depth_of(block)
        )
        if block.above or is_entry or is_last_of_list or not is_fragment or len(text) > MAX_LINE:
            return False
        is_bare = ": " not in text and not has_dose(text) and not is_statement(text)
        return is_bare and self._qualifiers.states_condition(text)

    def may_head_sentence(self, text: str, start: int, end: int) -> bool:
        """ "Tuberculosis. Give 600 mg." has a run-in label that only its full stop shows."""
        said = text[start:end]
        is_bare = said[-1] == "." and ":" not in said and not is_statement(said)
        is_title = is_bare and _is_few_words(said) and has_dose(text[end : end + 120])
        return is_title and self._qualifiers.states_condition(said)

    def _heads_items(self, item: str, deeper: int) -> bool:
        """One such as "By mouth" may also stand level with the doses that it heads."""
        is_bare = (
            0 < len(item) < (MAX_LINE if item.isupper() else 50)
            and (item[-1].isalnum() or item[-1] == ")")
            and ":" not in item
            and not has_dose(item)
            and not is_statement(item)
        )
        return is_bare and (deeper > 0 or (deeper == 0 and self._qualifiers.is_only_conditions(item)))

    def run_ins(
        self, block: Block, start: int, end: int, *, reads_plain: bool, is_measured: bool
    ) -> Iterator[RunIn]:
        """Those that open this sentence, outermost first."""
        while start < end and (
            found := _emphasised(block, start, end)
            or (reads_plain and _plain(block.text, start, end, is_measured))
        ):
            yield found
            start, reads_plain = found.end, not has_dose(found.text)

    def cuts(self, block: Block, start: int, end: int) -> Iterator[int]:
        """Where a sentence goes on to another label: "3 to 6 months: 60 mg; 6 to 24 months: 120 mg"."""
        text, last = block.text, self._innermost(block, start, end)
        for seam in _SEAM.finditer(text, start, end):
            if last and seam.end() < last.end:
                continue
            is_clause = seam[0] == "; "
            found = _emphasised(block, seam.end(), end) or _plain(text, seam.end(), end, True)
            if not found or found.announces or not has_dose(text[start : seam.start()]):
                continue
            dimensions = self._qualifiers.traits(found.text).dimensions
            before = self._qualifiers.traits(last.text).dimensions if last else frozenset()
            # A clause may share what its sentence said before it, unless it only takes the place of a label.
            is_parallel = bool(before & dimensions) and before - {"age", "weight"} <= dimensions
            is_fresh = found.emphasis is not Emphasis.NONE or not is_dangling(text[: seam.start()])
            if is_parallel if is_clause else is_fresh and (is_parallel or dimensions != {TOPIC}):
                yield (start := seam.end())
                last = self._innermost(block, start, end)

    def parted(self, label: str) -> list[str]:
        """The labels in one that has lost its line breaks: "Schizophrenia Adults"."""
        seam = next(
            (s for s in _CAPITAL.finditer(label) if self._are_two(label[: s.start()], label[s.end() :])), None
        )
        return [label[: seam.start()], *self.parted(label[seam.end() :])] if seam else [label]

    def _are_two(self, outer: str, inner: str) -> bool:
        if is_dangling(outer) or (above := self._qualifiers.traits(outer)).is_neutral:
            return False
        below = self._qualifiers.traits(inner)
        if _NARROWER.match(inner) and below.first <= {"age", "route"}:
            return not above.dimensions & below.first
        if _PHASE.fullmatch(inner):
            return above.is_indication and not _ADJECTIVE.search(outer)
        last = outer.rpartition(" ")[2]
        changes_case = last.islower() or (
            outer.isupper() and (" " in outer or not above.is_indication or is_everyday(outer))
        )
        is_whole = (changes_case or bool(_WHOLE_LABEL.fullmatch(outer))) and outer.count("(") == outer.count(
            ")"
        )
        return (
            is_whole
            and not below.is_neutral
            and not _TITLE_REST.match(inner)
            and not above.dimensions & below.first
        )

    def before_amount(self, sentence: str) -> str:
        """The words of "With warfarin 5 mg daily", which are a label though no sign shows it."""
        said = found[1] if (found := _BEFORE_AMOUNT.match(sentence)) else ""
        is_clause = is_announcing(said) or is_statement(said) or is_dangling(said) or _VERB.search(said)
        if not said or is_clause or len(said.split()) > MAX_GUESSED_WORDS:
            return ""
        traits = self._qualifiers.traits(said)
        is_a_case = traits.is_modifier or TOPIC not in traits.first or not is_everyday(said)
        return said if is_a_case and not traits.is_neutral else ""

    def _innermost(self, block: Block, start: int, end: int) -> RunIn | None:
        found = self.run_ins(block, start, end, reads_plain=True, is_measured=True)
        return [None, *(run_in for run_in in found if not run_in.announces)][-1]


def _is_emphasised_line(text: str, block: Block) -> bool:
    """A dose or a sentence may be emphasised too."""
    has_run_in = ": " in text and (len(block.spans) > 1 or text.endswith(":"))
    is_dose = has_dose(text) and (": " in text or len(text.split()) > 5 or text[0].isdigit())
    is_sentence = bool(_SENTENCE_END.search(text)) or len(text.split()) > MAX_WORDS
    return not has_run_in and (text[-1] in ":?" or not (is_dose or is_sentence)) and not DEPENDENT.match(text)


def _could_be_plain_label(text: str, longest: int = 80) -> bool:
    is_bare = 2 < len(text) < longest and text[-1] not in ".:;,!" and ": " not in text
    if not is_bare or not (text[0].isupper() or text[0].isdigit() or text[0] in "<>≤≥"):
        return False
    return not (has_dose(text) or is_statement(text) or is_dangling(text) or _SENTENCE_END.search(text))


def _is_few_words(line: str) -> bool:
    """ "Renal impairment." may be a title, for all its full stop."""
    is_brief = len(line.split()) <= 4 and line[0].isupper() and not any(map(str.isdigit, line))
    return is_brief and not INSTRUCTION.match(line) and not _ANNOUNCING.search(line)


def _is_criterion(item: str) -> bool:
    return any(map(str.isdigit, item)) and not has_dose(item)


def _is_paragraph(block: Block) -> bool:
    return len(block.text) > 70 and bool(ENDED.search(block.text))


def _is_list_line(block: Block) -> bool:
    return block.kind == "text" and block.text[-1:] not in ".!?)]"


def _emphasised(block: Block, start: int, end: int) -> RunIn | None:
    span = _span_at(block, start)
    if span is None:
        return None
    colon = block.text.find(":", start, min(span.end, end))
    stop = colon if colon > 0 else span.end
    text, after = block.text[start:stop], _AFTER_SPAN.match(block.text, stop)
    if stop > end or not after or len(text.split()) > MAX_EMPHASISED_WORDS or is_statement(text):
        return None
    if not after["sign"] and not (
        span.start == start and _heads_without_sign(block, text, start, after.end())
    ):
        return None
    return RunIn(text.rstrip(". "), span.emphasis, after.end())


def _heads_without_sign(block: Block, text: str, start: int, end: int) -> bool:
    """With no colon after it, emphasis is a label if a sentence follows, or if it ends a line of labels."""
    words, following = len(text.split()), block.text[end : end + 1]
    if has_dose(text) or is_dangling(text) or words > (5 if text.endswith(".") else 12):
        return False
    if not following:
        return block.text[:start].endswith(": ") and not text.endswith(".")
    return following.isupper() or (following.isdigit() and text.endswith("."))


def _plain(text: str, start: int, end: int, is_measured: bool) -> RunIn | None:
    found = _UP_TO_COLON.match(text, start, end) if text.find(":", start, end) >= 0 else None
    found = found or (_UP_TO_DASH.match(text, start, end) if is_measured else None)
    if not found or is_statement(label := found[1]) or not any(map(str.isalpha, label)):
        return None
    is_fragment = (
        label[0].islower() and label[1] != ")" and start > 0 and text[start - 2 : start] not in ("; ", ": ")
    )
    if is_announcing(label) or has_dose(label) or is_fragment:
        return RunIn(found[0].rstrip(), Emphasis.NONE, found.end(), announces=True) if is_measured else None
    # A converter may leave only the colon of an italic label in italics.
    emphasis = Emphasis.ITALIC if is_measured and "*:*" in found[0] else Emphasis.NONE
    return (
        RunIn(label, emphasis, found.end())
        if is_measured or len(label.split()) <= MAX_GUESSED_WORDS
        else None
    )


def _is_title(block: Block, previous: Block, following: Block) -> bool:
    """A heading that is not marked as one: "Atrial Fibrillation" between two paragraphs."""
    capitalised = all(word[0].isupper() for word in re.findall(r"[^\W\d]{5,}", block.text.partition("(")[0]))
    follows_end = (
        previous.kind == "heading" or previous.text.endswith("]") or bool(ENDED.search(previous.text))
    )
    is_between = (
        follows_end
        and previous.text[-1:] != ":"
        and following.kind in ("text", "item")
        and len(following.text) > 70
    )
    return capitalised and is_between and block.text[0].isupper()
