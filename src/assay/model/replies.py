"""What asking a model can come to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from pydantic import BaseModel, PlainValidator, ValidationError
from pydantic_core import from_json

Shape = TypeVar("Shape", bound=BaseModel)
Shape_co = TypeVar("Shape_co", bound=BaseModel, covariant=True)


@dataclass(frozen=True)
class Failure:
    reason: str
    kind: ClassVar[str]


class Unavailable(Failure):
    """The endpoint gave no answer."""

    kind = "unavailable"


class OutOfBudget(Failure):
    """The question was not put, or not waited for."""

    kind = "out_of_budget"


class Malformed(Failure):
    """The answer, or one entry of it, is not in the shape asked for."""

    kind = "malformed"


class Refuted(Failure):
    """The answer is well formed, and the job's own check found that the evidence does not support it."""

    kind = "refuted"


@dataclass(frozen=True)
class BadEntry:
    """Stands in a list for an entry that does not fit, so that the others are kept."""

    reason: str


@dataclass(frozen=True)
class Answer(Generic[Shape_co]):
    value: Shape_co
    cut_short: bool = False  # at the token limit; `value` holds what was complete

    def flaws(self, noun: str, entries: Iterable[object]) -> list[Failure]:
        """Names what is wrong with one of its lists."""
        found: list[Failure] = [
            Malformed(f"{noun} {number} of the reply is skipped: {entry.reason}")
            for number, entry in enumerate(entries, 1)
            if isinstance(entry, BadEntry)
        ]
        return found + [Malformed(f"the list of {noun}s was cut short at the token limit")] * self.cut_short


class Model(Protocol):
    """May be called from several threads. It does not raise: whatever goes wrong is a Failure."""

    def ask(self, system: str, question: str, shape: type[Shape]) -> Answer[Shape] | Failure: ...

    def hide(self, *secrets: str) -> None:
        """Mask these in everything sent or cached from now on."""


def separately(entry: type[BaseModel]) -> PlainValidator:
    """For `list[Annotated[Entry | BadEntry, separately(Entry)]]`. The model is shown Entry's schema."""

    def validate(value: Any) -> BaseModel | BadEntry:
        try:
            return entry.model_validate(value)
        except ValidationError as error:
            return BadEntry(_first_error(error))

    return PlainValidator(validate, json_schema_input_type=entry)


def parse_reply(text: str, shape: type[Shape], *, cut_short: bool) -> Answer[Shape] | Malformed:
    # Endpoints that do not enforce the schema tend to fence their JSON as Markdown.
    bare = text.strip().removeprefix("```json").removeprefix("```").removesuffix("```")
    ending = ", and was cut short at the token limit" if cut_short else ""
    try:
        return Answer(
            shape.model_validate(from_json(bare, allow_partial=cut_short, allow_inf_nan=False)), cut_short
        )
    except ValidationError as error:
        return Malformed(f"the reply does not fit its schema ({_first_error(error)}){ending}")
    except (ValueError, TypeError) as error:
        return Malformed(f"the reply is not JSON ({error}){ending}")


def _first_error(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
