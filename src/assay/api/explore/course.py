"""Where a search goes after each refusal: mend the request, aim it elsewhere, or change it as a whole."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from assay.api.generate.inclusion import avoiding
from assay.api.generate.rebinding import Rebinder
from assay.api.generate.repair import blames_path, repair, says_missing, with_media_type
from assay.api.http.error_parser import ErrorMessage
from assay.api.plan import Step
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt, Draft
from assay.api.templates import Level, Template

MAX_REPAIRS = 6  # in a row, before something else is tried
MAX_CRASHES = 4
MAX_WITHHELD = 5  # drafts that the gate holds back

BUSY = (429, 502, 503, 504)  # worth another try in a later round
FINAL = (0, 401, 501, *BUSY)
_ABOUT_THE_BODY = (400, 406, 411, 412, 415, 422, 428)

# Resources for the path, and which place among them gets which of its less likely keys.
Aim = tuple[Target, tuple[int, int]]


class Course:
    def __init__(self, step: Step, template: Template, aims: Sequence[Aim], *, vary: bool) -> None:
        self.template, self._step, self._vary = template, step, vary
        self._home, self._aims = aims[0], deque(aims[1:])
        self.target, self.swap = self._home
        self.is_plain = vary  # nothing has been changed but what the server asked for
        self._changes = deque(_broad_changes(step) if vary else ())
        self._repairs = self._crashes = self._withheld = 0

    def is_hopeless(self, attempt: Attempt, *, is_new: bool) -> bool:
        if not (exchange := attempt.exchange):
            self._withheld += 1
            return self._withheld > MAX_WITHHELD
        self._crashes += exchange.status >= 500 and is_new
        return exchange.status in FINAL or self._crashes >= MAX_CRASHES or bool(exchange.error)

    def avoid(self, attempt: Attempt) -> bool:
        """Do without the values that the gate objects to."""
        other = avoiding(self.template, attempt) if attempt.blamed else None
        self.template = other or self.template
        return other is not None

    def mend(self, attempt: Attempt, said: Sequence[ErrorMessage], rebinder: Rebinder) -> bool:
        if not attempt.exchange or self._repairs >= MAX_REPAIRS:
            return False
        step, template, draft = self._step, self.template, attempt.draft
        mended = (
            with_media_type(template, attempt.exchange)
            or rebinder.rebind(step, template, draft, said)
            or repair(step, template, draft, said, adding=self._is_about_body(attempt, said))
        )
        self.template, self._repairs = mended or template, self._repairs + 1
        return mended is not None

    def turn(self, attempt: Attempt, said: Sequence[ErrorMessage]) -> bool:
        """False if nothing is left to try."""
        self._repairs, about_body = 0, self._is_about_body(attempt, said)
        was_understood = attempt.exchange and attempt.exchange.status != 415 and any(m.where for m in said)
        if was_understood:
            self._changes = deque(change for change in self._changes if change != "media")
        if not about_body and (guess := _next_guess(self.template, attempt.draft)):
            self.template = guess
        elif self._aims and not (about_body and self._changes):
            (self.target, self.swap), plain = self._aims.popleft(), self.template.reset()
            self.template = replace(plain, level=Level.MINIMAL, other=False) if self._vary else plain
        elif self._changes:
            self.target, self.swap = (self.target, self.swap) if about_body else self._home
            self.template, self.is_plain = (
                _changed(self.template, self._changes.popleft(), attempt.draft),
                False,
            )
        else:
            return False
        return True

    def _is_about_body(self, attempt: Attempt, said: Sequence[ErrorMessage]) -> bool:
        status = attempt.exchange.status if attempt.exchange else 404
        is_refusal = status in _ABOUT_THE_BODY or (status == 500 and says_missing(said))
        return is_refusal and not blames_path(self._step, said)


def _broad_changes(step: Step) -> list[str | Level]:
    """Changes to a whole request, which are tried before single ones."""
    changes: list[str | Level] = [
        Level.LINKED,
        Level.EXAMPLE,
        "other",
        Level.FULL,
        Level.FLAGS,
        "values",
        "variant",
        "variant",
    ]
    bodies = step.operation.bodies
    # Specs often list text/plain for every operation, and an object cannot be written as that.
    usable = [
        m for m in bodies if not (m.type.startswith("text/plain") and m.schema and m.schema.type == "object")
    ]
    return [*changes, *["media"] * min(len(usable) - 1, 2), "values"]


def _changed(template: Template, change: str | Level, draft: Draft) -> Template:
    if isinstance(change, Level):
        return replace(template.reset(), level=change, other=False)
    if change == "other":
        return replace(template.reset(), level=Level.LINKED, other=True)
    if change == "variant":
        return replace(template.reset(), level=Level.MINIMAL, other=False, variant=template.variant + 1)
    if change == "media":
        return Template(media=template.media + 1)
    template = replace(template, level=Level.MINIMAL)
    for slot, sent in draft.sent.items():
        if sent.options > 1 and sent.required and slot[0] != "path":
            template = template.edited(slot, choice=template.edit(slot).choice + 1)
    return template


def _next_guess(template: Template, draft: Draft) -> Template | None:
    """The next candidate for a path value that no instance supplied."""
    for slot, sent in reversed(draft.sent.items()):
        choice = template.edit(slot).choice
        if slot[0] == "path" and choice + 1 < sent.options and isinstance(sent.origin, str):
            return template.edited(slot, choice=choice + 1)
    return None
