"""Proof of ownership: a read that shows the run's token in the field where the run put it.

The run, `assay clean` and exported suites all decide by `look` and `search`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from assay.api.http.exchange import Request
from assay.api.plan.fields import NAMES, PROSE, is_name
from assay.api.plan.records import Path, record
from assay.api.plan.words import Words
from assay.api.safety.listing import Get, Listing, Rows, read
from assay.api.safety.rows import Flat, flatten, plain

NOT_FOUND = (404, 410)
ANY_NAME = "*"  # as the field of a mark: the record's own name or text, whatever that is called


@dataclass(frozen=True)
class Claim:
    """What a record shows if it is the one that the run made."""

    token: str
    noun: Words
    marks: Mapping[str, str] = field(default_factory=dict)  # by field: values that only the run can have sent
    held: Mapping[str, Any] = field(default_factory=dict)  # where no field could take a mark: what was sent
    rewrites: Mapping[str, Sequence[str]] = field(
        default_factory=dict
    )  # what updates have put in their place

    def is_shown(self, row: Flat) -> bool:
        """For a record that has been proven once. One that quotes it, at a reused id, is not it."""
        if not self.marks:
            # A read by id may show fewer fields than the list did.
            same = [plain(row[name]) == plain(value) for name, value in self.held.items() if name in row]
            return all(same) and (bool(same) or not self.held)
        if ANY_NAME in self.marks:
            own = [name for name in row if name in NAMES] or [
                name for name in row if name in PROSE | {"email"}
            ]
            return any(self.token in plain(row[name]) for name in own[:1] + [n for n in own if n == "name"])
        return any(self._holds(name, plain(row.get(name))) for name in self.marks)

    def _holds(self, name: str, text: str) -> bool:
        first = plain(self.marks[name])
        # What the server put around the first value, it will put around the others.
        before, _, after = re.sub(f"(assay)?{self.token}[a-z]{{2,3}}", "\0", first, count=1).partition("\0")
        for value in (self.marks[name], *self.rewrites.get(name, ())):
            sent = plain(value)
            core, is_hostile = self._core(sent), not (value.isascii() and value.isprintable())
            # A server may cut a value short, and spell a hostile one in its own way.
            is_cut = sent.startswith(text) or (
                is_hostile and text.partition(core)[0] == sent.partition(core)[0]
            )
            if core in text and (is_cut or text == before + sent + after):
                return True
        return False

    def shown_in(self, row: Flat, *, whole: bool = False) -> dict[str, str]:
        """Where a record shows marks of this very create. With `whole`, not as part of a longer text."""
        found = {}
        for name, mark in self.marks.items():
            # A server may call a `title` that it was sent `name`.
            renamed = name not in row and is_name(name)
            for shown in (
                [other for other in row if "." not in other and is_name(other)] if renamed else [name]
            ):
                text, sent = plain(row.get(shown)), plain(mark)
                if self._core(sent) in text and (not whole or sent.startswith(text)):
                    found[shown] = str(row[shown])
        return found

    def _core(self, sent: str) -> str:
        """The token and the serial after it, which outlast a server that cuts or cleans a value."""
        found = re.search(f"{self.token}[a-z]{{0,3}}", sent)
        return found[0] if found else sent

    def is_renamed(self, row: Flat) -> bool:
        """It has a name of its own where the run gave one."""
        names = [name for name in self.marks if is_name(name) and row.get(name)]
        return bool(names) and self.shown_in(row).keys().isdisjoint(names)

    def is_contradicted(self, row: Flat) -> bool:
        """The run gave it one name, and it has another."""
        names = [row[name] for name in self.marks if is_name(name) and row.get(name)]
        return bool(names) and self.token not in plain(str(row))


@dataclass(frozen=True)
class Proof:
    """Where to look, to see whether one address still names the run's resource."""

    claim: Claim
    address: Request | None = None  # a read of it
    listing: Listing | None = None  # its collection, and the row's key there
    key: tuple[Path, Any] | None = None
    lasting: bool = False  # the address holds the token, or a proven UUID, so it can never name another


class Standing(Enum):
    OURS = "the run's"
    GONE = "gone"
    REPLACED = "another record"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Sighting:
    standing: Standing
    row: Any = None  # if a read showed it
    status: int = 0  # of the last read


def look(proof: Proof, get: Get) -> Sighting:
    status, answer = 0, proof.address and get(proof.address)
    if answer:
        status = answer.status
        if status in NOT_FOUND or (answer.ok and answer.has_json and answer.json in (None, {}, [])):
            return Sighting(Standing.GONE, status=status)
        if answer.ok and answer.has_json:
            rows = answer.json if isinstance(answer.json, list) else [answer.json]
            if len(rows) == 1:
                return _judge(proof, rows[0], status)
    if proof.listing and proof.key:
        (path, value), noun = proof.key, proof.claim.noun

        def is_at_key(row: Any) -> bool:
            return str(record(row, noun).get(path)) == str(value)

        listed = read(proof.listing, get, until=is_at_key)
        if listed.is_paged and listed.complete and not any(map(is_at_key, listed.items)):
            listed = read(proof.listing, get, until=is_at_key)
        status = listed.status
        if found := [row for row in listed.items if is_at_key(row)]:
            # A key that two rows share would take the other with it.
            sightings = [_judge(proof, row, status) for row in found]
            are_ours = proof.lasting and all(one.standing is Standing.OURS for one in sightings)
            return sightings[0] if len(found) == 1 or are_ours else Sighting(Standing.UNKNOWN)
        # A list may lag, so it does not outvote an address whose read was withheld.
        if listed.complete and (answer or not proof.address):
            return Sighting(Standing.GONE, status=status)
    return Sighting(Standing.OURS if proof.lasting else Standing.UNKNOWN, status=status)


def _judge(proof: Proof, row: Any, status: int) -> Sighting:
    flat = flatten(row, proof.claim.noun)
    ours = proof.claim.is_shown(flat) or (proof.lasting and not proof.claim.is_contradicted(flat))
    return Sighting(Standing.OURS if ours else Standing.REPLACED, row, status)


def search(claim: Claim, rows: Rows) -> Sighting:
    """Find what a create made, by its marks alone. A copy, or a record that quotes one, is not it."""
    pairs = list(zip(rows.items, rows.flat, strict=True))
    mentions = [(item, flat) for item, flat in pairs if claim.shown_in(flat)]
    same = [
        item for item, flat in mentions if claim.shown_in(flat, whole=True) and not claim.is_renamed(flat)
    ]
    if len(same) == 1:
        return Sighting(Standing.OURS, same[0], rows.status)
    gone = rows.complete and not mentions and bool(claim.marks)
    return Sighting(Standing.GONE if gone else Standing.UNKNOWN, status=rows.status)
