"""The rules that withhold a request. Each is worded to follow "withheld:"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from assay.api.templates import Slot


class Rule(StrEnum):
    # Of an operation
    READ_ONLY = "it is not a plain read, and --read-only is set"
    ACTING_READ = "it looks like a read, but may act"
    IRREVERSIBLE = "its effect cannot be undone"
    DESTRUCTIVE = "it may destroy data that the run did not make"
    DISPLACES = "it may move, end or push out an existing row"
    OWN_ACCOUNT = "it changes your account or its credentials"
    GOVERNS = "it may govern the server or other users"
    UNDELETABLE = "the run could not delete what it makes"
    UNPROVABLE = "no read could show which resource it made"
    UNKNOWN_ACTION = "its action is not known to touch only its subject"
    NOT_OWNED = "it acts on something that the run did not make"
    # Of one request
    ALTERED = "its method or path is not the one that was built for the operation"
    BLANK_KEY = "a key of it is empty, a dot, or unfit for an address"
    FOREIGN_ID = "it carries a value that may name something that the run did not make"
    REAL_HOST = "it names a host that is not a reserved one"
    FAR_REACHING = "it sets an input that reaches beyond its own resource"
    MAY_OVERWRITE = "its key may already be in use"
    HIDES_PROOF = "it would hide the token or the id that shows the resource to be the run's"
    NO_MORE = "one that it made earlier could not be identified or deleted"
    UNPROVEN = "a read did not show its subject to be the run's"


@dataclass(frozen=True)
class Refusal:
    rule: Rule
    blamed: Sequence[Slot] = ()  # inputs with which, changed or left out, the request might pass
    why: str = ""  # what was seen
    instead: Mapping[Slot, Any] = field(default_factory=dict)  # values with which it would pass

    def __str__(self) -> str:
        why = self.why or "".join(f"`{'.'.join(path)}`" for _, path in self.blamed[:1] if path)
        return f"{self.rule}: {why}" if why else str(self.rule)
