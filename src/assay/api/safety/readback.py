"""Reading a new resource: waiting for what was only accepted, and finding which key names it where."""

from urllib.parse import urlsplit

from assay.api.generate.builder import Builder
from assay.api.http.budget import Budget
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.routes import Shape
from assay.api.safety.reads import Send
from assay.api.state.addressing import MAX_KEY_FIELDS, Addresses
from assay.api.state.progress import Progresses
from assay.api.state.resources import Resources, at_item
from assay.api.state.store import Account, Instance
from assay.api.templates import Template

_NOT_THERE = (202, 400, 403, 404, 409, 422, 425)


class ReadBack:
    def __init__(
        self,
        options: Options,
        budget: Budget,
        resources: Resources,
        addresses: Addresses,
        builder: Builder,
        progress: Progresses,
    ) -> None:
        self._options, self._budget, self._resources = options, budget, resources
        self._addresses, self._builder, self._progress = addresses, builder, progress

    def run(self, made: Instance, account: Account | None, send: Send) -> None:
        shapes: set[Shape] = set()
        for reader in self._resources.readers[made.source]:
            key = reader.keys[-1] if reader.keys else None
            written = any(other.role is not Role.READ for other in self._resources.at(reader.shape))
            proven = key is None or self._addresses.is_proven(key, made)
            unsure = not shapes and (
                (made.source in self._resources.linked and not made.address)
                or not made.owned
                or not made.ready
                or not isinstance(made.body, dict)
            )
            if (
                reader.shape not in shapes
                and len(shapes) < 3
                and (unsure or (not proven and (written or not shapes)))
            ):
                shapes.add(reader.shape)
                self._read_until_there(reader, made, account, send)
        made.ready = made.ready or not shapes

    def _read_until_there(self, reader: Step, made: Instance, account: Account | None, send: Send) -> None:
        deadline, pause = self._budget.elapsed + self._options.wait, 0.1
        while (
            not self._read(reader, made, account, send)
            and not made.ready
            and self._budget.elapsed + pause < deadline
        ):
            self._budget.sleep(pause)
            pause = min(2 * pause, 2.0)

    def _read(self, reader: Step, made: Instance, account: Account | None, send: Send) -> bool:
        """Try each of its keys. False if none has found it yet."""
        target, known = self._addresses.targets(reader, made)[0], self._progress[reader].success
        tried: list[object] = []
        for _ in range(MAX_KEY_FIELDS):
            options = self._addresses.key_options(reader, reader.keys[-1], made) if reader.keys else [()]
            number = next((n for n, option in enumerate(options) if option not in tried), None)
            if number is None:
                break
            tried.append(options[number])
            draft = self._builder.draft(
                reader, known.draft.template if known else Template(), target, (len(target) - 1, number)
            )
            answer = send(reader, draft, account, counts=made.ready)
            status = answer.exchange.status if answer.exchange else 0
            if status not in _NOT_THERE:
                made.ready = True
                if answer.ok and at_item(reader) and not made.address:
                    made.address = urlsplit(self._options.url.rstrip("/") + draft.request.target).path
                self._progress[reader].success = known or (answer if answer.ok else None)
                if not reader.keys or tried[-1] in self._addresses.key_options(reader, reader.keys[-1], made):
                    return True
        return False
