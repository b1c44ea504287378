"""How to fill a request, apart from which resources it names. A template that worked is used again."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from assay.api.plan import Binding

# A parameter or body field: its location and its names, with no array marks.
Slot = tuple[str, tuple[str, ...]]


class Level(Enum):
    MINIMAL = "what is required, and a name"
    LINKED = "and each optional field that refers to something"
    FLAGS = "and each harmless switch, turned on"
    EXAMPLE = "and each field that has an example"
    FULL = "every field"


@dataclass(frozen=True)
class Edit:
    include: bool | None = None
    choice: int = 0  # which of the input's candidate values
    rules: Mapping[str, Any] = field(default_factory=dict)  # schema keywords that the server has stated
    binding: Binding | None = None  # where the server has said that the value comes from
    demanded: bool = False  # the server requires it, whatever the spec says


@dataclass(frozen=True)
class Template:
    level: Level = Level.MINIMAL
    media: int = 0
    variant: int = 0  # which alternative of each oneOf
    other: bool = False  # refer to another resource than the obvious one
    edits: Mapping[Slot, Edit] = field(default_factory=dict)
    mutated: tuple[Slot, str] | None = (
        None  # the one input that is made wrong on purpose, and by which mutation
    )

    def edit(self, slot: Slot) -> Edit:
        return self.edits.get(slot, _UNEDITED)

    def edited(self, slot: Slot, **changes: Any) -> "Template":
        return replace(self, edits={**self.edits, slot: replace(self.edit(slot), **changes)})

    def reset(self) -> "Template":
        """With every input back at its first candidate."""
        return replace(self, edits={slot: replace(edit, choice=0) for slot, edit in self.edits.items()})

    def with_value(self, slot: Slot, value: Any) -> "Template":
        return self.including(slot).edited(slot, choice=0, rules={"const": value})

    def including(self, slot: Slot) -> "Template":
        """With this input, and the objects that hold it."""
        holders = ((slot[0], slot[1][:end]) for end in range(1, len(slot[1]) + 1))
        added = {one: replace(self.edit(one), include=True) for one in holders if not self.edit(one).include}
        return replace(self, edits={**self.edits, **added}) if added else self

    def mutating(self, slot: Slot, mutation: str) -> "Template":
        template = self.including(slot)
        return replace(
            template.edited(slot, include=False) if mutation == "missing" else template,
            mutated=(slot, mutation),
        )


_UNEDITED = Edit()
