"""The `api` fixture: a test's requests are the steps of a scenario, sent as they are written."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from assay.api.http.budget import Stop
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange
from assay.api.live import Live
from assay.api.oracles.expectations import Expectation, Status
from assay.api.scenario.model import (
    Answer,
    Credential,
    Fresh,
    Identity,
    Link,
    Pinned,
    Scenario,
    ScenarioStep,
    Upload,
)
from assay.api.scenario.player import Play
from assay.api.scenario.resolving import Blocked, Withheld
from assay.openapi.documents import pointer
from assay.testing.outcomes import fail, skip

SUITE_RACE_TRIES = 25  # so that a race that is lost one time in four fails its test 999 times in 1000

_LOCATIONS = ("path", "query", "querystring", "header", "cookie", "body")


class Value(Link):
    """A value from an earlier reply. It is read when it is sent, so Assay knows whose resource it names."""

    @property
    def as_text(self) -> "Value":
        return replace(self, cast="string")

    @property
    def as_number(self) -> "Value":
        return replace(self, cast="integer")


@dataclass(frozen=True)
class Record:
    """The resource that a request made or listed, or the record of an account."""

    step: int | str
    fields: Mapping[str, Any] | None = None

    def __getitem__(self, keys: str | tuple[str, ...]) -> Value:
        return self.at(f"$resource#{pointer([keys] if isinstance(keys, str) else keys)}")

    def key(self, parameter: str) -> Value:
        """The value of a path parameter in the resource's address, such as its `owner`."""
        return self.at(f"$resource.path.{parameter}")

    def row(self, fields: Mapping[str, Any]) -> "Record":
        """Of a list: the row that has these fields, or else the first."""
        return Record(self.step, fields)

    def answered(self, *keys: str | int) -> Value:
        return self.at(f"$response.body#{pointer(keys)}")

    def sent(self, *keys: str | int) -> Value:
        return self.at(f"$request.body#{pointer(keys)}")

    def at(self, expression: str) -> Value:
        """What an OpenAPI runtime expression gives."""
        return Value(self.step, expression, self.fields)


@dataclass
class _Test:
    play: Play
    live: Live
    steps: list[ScenarioStep] = field(default_factory=list)
    held: dict[int, ScenarioStep] | None = None  # to be sent at once

    @contextmanager
    def reporting(self) -> Iterator[None]:
        __tracebackhide__ = True
        try:
            yield
        except Withheld as withheld:
            skip(self.sentence(str(withheld)))
        except (Blocked, Stop) as error:
            problem = self.sentence(str(error))
        else:
            return
        fail(problem)

    def sentence(self, text: str) -> str:
        return self.live.mask(f"{text[:1].upper()}{text[1:]}.")

    def story(self) -> str:
        exchanges = map(self.play.exchange, self.play.done)
        return "".join(
            f"\n  {e.request.method} {e.request.target[:200]} -> {summarise(e)[:200]}" for e in exchanges
        )


@dataclass(frozen=True, repr=False)
class Reply(Record, Answer):
    step: int
    test: _Test | None = None

    def __repr__(self) -> str:
        return f"<Reply {self.step + 1}>"

    @property
    def exchange(self) -> Exchange:
        assert self.test
        return self.test.play.exchange(self.step)

    @property
    def status(self) -> int:
        return self.exchange.status

    @property
    def json(self) -> Any:
        return self.exchange.json

    def succeeds(self) -> None:
        __tracebackhide__ = True
        self.meets(Status(["2XX"]))

    def meets(self, expectation: Expectation, was: int = 200) -> None:
        """Fails also if the answer shows nothing either way. `was`: the status when the test was written."""
        __tracebackhide__ = True
        test = self.test
        assert test
        steps = [replace(step, expect=None) for step in test.steps]
        steps[self.step] = replace(steps[self.step], expect=expectation, status=was)
        with test.reporting():
            playback, scenario = test.live.playback, Scenario(steps)
            check = playback.settled(test.play, scenario).check
            if check and scenario.is_race:
                made_up = playback.recorder.made_up()
                anew = Scenario([step.mapped(made_up.replace) for step in steps])
                again = playback.play(anew, tries=SUITE_RACE_TRIES)
                check = again.check if again.failed else check
        if not check:
            verdict = (
                f"{self.exchange.operation.label}: " if check.outcome == "failed" else "Could not tell: "
            )
            fail(test.live.mask(f"{verdict}{check.reason}{test.story()}"))


class Sender:
    """Sends as one identity."""

    def __init__(self, test: _Test, identity: Identity) -> None:
        self._test, self._identity = test, identity
        self.account = Record(identity)

    def send(
        self, operation: str, *, media: str | None = None, mutated: Sequence[str] = (), **inputs: Any
    ) -> Reply:
        """`inputs` are `path`, `query`, `header` and `cookie`, each a dictionary, and `body`."""
        __tracebackhide__ = True
        if unknown := inputs.keys() - set(_LOCATIONS):
            raise TypeError(f"{min(unknown)!r} is not one of {', '.join(_LOCATIONS)}")
        test, number = self._test, len(self._test.steps)
        how = ((mutated[1], tuple(mutated[2:])), mutated[0]) if mutated else None
        step = ScenarioStep(operation, inputs, self._identity, media, how, together=test.held is not None)
        test.steps.append(step)
        if test.held is not None:
            test.held[number] = step
        else:
            with test.reporting():
                test.play.send({number: step})
        return Reply(number, test=test)

    def given(self, operation: str, **inputs: Any) -> Reply:
        """A request that prepares the ground. The test fails unless it succeeds."""
        __tracebackhide__ = True
        reply = self.send(operation, **inputs)
        with self._test.reporting():
            self._test.play.require(reply.step, 200)
        return reply


class Api(Sender):
    """Sends as the suite's user. `other` is a second user, and `spare` one that is made for this test."""

    def __init__(self, play: Play, live: Live) -> None:
        super().__init__(_Test(play, live), "user")
        self.other, self.anonymous = Sender(self._test, "other"), Sender(self._test, "nobody")
        self.spare = Sender(self._test, "spare")

    def name(self, number: int = 1, length: int | None = None) -> str:
        """A name that is this test's alone. The same number gives the same name, and names sort by number."""
        return str(self._test.play.fresh.get(Fresh("name", number, length)))

    def uuid(self, number: int = 1) -> str:
        return str(self._test.play.fresh.get(Fresh("uuid", number)))

    def number(self, number: int = 1) -> int:
        return int(self._test.play.fresh.get(Fresh("number", number)))

    @property
    def password(self) -> str:
        return str(self._test.play.fresh.get(Fresh("password")))

    file, pinned, credential = Upload, Pinned, Credential

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """The requests within are sent together, at its end."""
        self._test.held = held = dict[int, ScenarioStep]()
        yield
        self._test.held = None
        with self._test.reporting():
            self._test.play.send(held)
