"""How to fill a request, apart from which resources it names. A template that worked is used again."""

from collections.abc import Callable, Mapping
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
        template = self
        for end in range(1, len(slot[1]) + 1):
            template = template.edited((slot[0], slot[1][:end]), include=True)
        return template

    def mutating(self, slot: Slot, mutation: str) -> "Template":
        template = self.including(slot)
        return replace(
            template.edited(slot, include=False) if mutation == "missing" else template,
            mutated=(slot, mutation),
        )


_UNEDITED = Edit()


def template_data(template: Template, mask: Callable[[str], str]) -> dict[str, Any]:
    edits = [
        {
            "in": slot[0],
            "path": slot[1],
            "include": edit.include,
            "choice": edit.choice,
            "rules": _masked(edit.rules, mask),
        }
        for slot, edit in template.edits.items()
    ]
    return {
        "level": template.level.name,
        "media": template.media,
        "variant": template.variant,
        "other": template.other,
        "edits": edits,
        "spoilt": template.mutated
        and {"in": template.mutated[0][0], "path": template.mutated[0][1], "by": template.mutated[1]},
    }


def _masked(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _masked(item, mask) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, mask) for item in value]
    value = getattr(value, "value", value)
    return mask(value) if isinstance(value, str) else value


def template_from(data: Mapping[str, Any]) -> Template:
    edits = {
        (e["in"], tuple(e["path"])): Edit(e["include"], int(e["choice"]), dict(e["rules"]))
        for e in data["edits"]
    }
    mutated = ((how["in"], tuple(how["path"])), how["by"]) if (how := data["spoilt"]) else None
    return Template(
        Level[data["level"]], int(data["media"]), int(data["variant"]), bool(data["other"]), edits, mutated
    )
