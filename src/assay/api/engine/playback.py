"""Running scenarios within a run: the accounts that send them, and the clean-up after each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from assay.api.engine.runner import FIRST_TRIES, Runner
from assay.api.http.client import Credentials
from assay.api.http.exchange import Exchange
from assay.api.plan import Role
from assay.api.plan.inputs import is_password
from assay.api.plan.roles import PEOPLE
from assay.api.scenario.capture import Recorder
from assay.api.scenario.model import Identity, Scenario
from assay.api.scenario.player import Play, Player
from assay.api.scenario.resolving import Blocked, Origin, Withheld
from assay.api.state.resources import creates, kind_of
from assay.api.state.store import Account, Instance
from assay.evidence import Check

RACE_TRIES = 3
SETTLING = (0.3, 1.2)  # seconds


@dataclass
class Played:
    """How one run of a scenario ended."""

    scenario: Scenario  # less the optional steps that did not work
    check: Check
    exchanges: Sequence[Exchange] = ()
    withheld: bool = False
    optional: Sequence[int] = ()  # steps that it may do without

    @property
    def failed(self) -> bool:
        return self.check.outcome == "failed"

    @property
    def exchange(self) -> Exchange:
        return self.exchanges[self.scenario.at]


class Playback:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.recorder = Recorder(runner.plan, runner.options, runner.names, runner.session, runner.hooked)
        self.player = Player(
            plan=runner.plan,
            options=runner.options,
            names=runner.names,
            store=runner.store,
            resources=runner.resources,
            addresses=runner.addresses,
            progress=runner.progress,
            builder=runner.builder,
            executor=runner.executor,
            workers=runner.workers,
        )
        self._other: Account | None = None

    @contextmanager
    def playing(self, *, shared: bool = True) -> Iterator[Play]:
        """What the steps make is deleted at the end. If the run is stopped, its own clean-up does that."""
        identities = _Identities(self._runner, self)
        play = Play(self.player, identities, shared=shared)
        try:
            yield play
        except Blocked:
            self._discard(play, identities.spare)
            raise
        self._discard(play, identities.spare)

    def play(
        self,
        scenario: Scenario,
        optional: Sequence[int] = (),
        *,
        shared: bool = True,
        patient: bool = False,
        tries: int = RACE_TRIES,
    ) -> Played:
        """A race is run several times, since it is lost only now and then. See `settled` for `patient`."""
        for _ in range(tries if scenario.is_race else 1):
            with self.playing(shared=shared) as play:
                played = run(play, scenario, optional)
                played = self.settled(play, scenario) if patient and played.exchanges else played
            if not played.check:
                break
        return played

    def settled(self, play: Play, scenario: Scenario) -> Played:
        """The verdict on a scenario that has run, with a moment allowed for a write to show."""
        played = resend(play, scenario, ())
        for pause in SETTLING:
            if played.check or not self.player.may_lag(scenario):
                break
            self._runner.budget.sleep(min(pause, self.player.options.wait))
            played = resend(play, scenario, self.player.last_reads(scenario.steps))
        return played

    def repeat(self, scenario: Scenario, chain: Sequence[Exchange], again: Sequence[int]) -> Played:
        """Send only these steps again, on the resources that `chain` made and named."""
        with self.playing() as play:
            for number, exchange in enumerate(chain):
                shown = self._runner.store.made_by(exchange.operation)
                play.assume(number, Origin(exchange, [i for i in shown if i.exchange is exchange]))
            return resend(play, scenario, again)

    def _discard(self, play: Play, spare: Account | None) -> None:
        runner = self._runner
        closers = [step.operation for step in runner.undo.self_removers]
        closed = any(a.ok and a.exchange and a.exchange.operation in closers for a in play.attempts.values())
        if closed and spare and spare.instance:
            runner.learner.forget(spare.instance)
            runner.undo.record()
        accounts: set[Instance | None] = {a.instance for a in runner.session.accounts if a.credentials}
        for instance in reversed(play.made):
            if instance.owned and not instance.lost and instance not in accounts:
                runner.cleanup.delete(instance)

    def other(self) -> Account:
        runner = self._runner
        if headers := runner.options.other_headers:
            return Account({}, "", credentials=Credentials(headers))
        if not self._other:
            others = [a for a in reversed(runner.session.accounts) if a is not runner.session.account]
            living = (a for a in others if a.credentials and a.instance and a.instance.usable)
            self._other = next(living, None) or self.new_account("a second user's credentials")
        return self._other

    def new_account(self, needed: str) -> Account:
        runner = self._runner
        steps = [step for step in runner.resources.steps if step.operation in runner.resources.usable]
        before = len(runner.session.accounts)
        # An administrator's way to add a user serves where nobody can sign up.
        makers = [
            s for s in steps if creates(s) and not s.keys and any(is_password(i.leaf) for i in s.fields)
        ]
        known = {account.instance.source for account in runner.session.accounts if account.instance}
        makers = [s for s in makers if s.operation in known or (not known and PEOPLE & set(kind_of(s)))]
        for step in [*(step for step in steps if step.role is Role.SIGN_UP), *makers][:1]:
            if not runner.search.make(step):
                runner.visits.visit(step, FIRST_TRIES)
        for account in runner.session.accounts[before:]:
            logins = [step for step in steps if step.role is Role.LOG_IN]
            for step in logins if not any(runner.progress[login].success for login in logins) else ():
                runner.logins.visit(step)
            if runner.logins.enter(account):
                return account
        raise Withheld(f"it needs {needed}")


class _Identities:
    def __init__(self, runner: Runner, playback: Playback) -> None:
        self._session, self._playback = runner.session, playback
        self.spare: Account | None = None

    def sender(self, identity: Identity) -> Account | None:
        return (
            None if identity == "user" else Account({}, "") if identity == "nobody" else self.holder(identity)
        )

    def holder(self, identity: Identity) -> Account:
        if identity == "other":
            return self._playback.other()
        if identity != "spare" and (user := self._session.account or self._session.users_account()):
            return user
        self.spare = self.spare or self._playback.new_account("an account of its own, and none can be made")
        return self.spare


def run(play: Play, scenario: Scenario, optional: Sequence[int] = ()) -> Played:
    try:
        play.run(scenario, optional.__contains__)
    except Blocked as blocked:
        return Played(scenario, Check.undecided(str(blocked)), withheld=isinstance(blocked, Withheld))
    kept = [new for new, old in enumerate(play.done) if old in optional]
    return replace(resend(play, scenario, ()), optional=kept)


def resend(play: Play, scenario: Scenario, again: Sequence[int]) -> Played:
    """The verdict on a scenario that has run, once these steps have been sent once more."""
    try:
        for number in again:
            play.send({number: scenario.steps[number]})
        check = play.verdict(scenario.at, scenario.subject)
    except Blocked as blocked:
        return Played(scenario, Check.undecided(str(blocked)), withheld=isinstance(blocked, Withheld))
    return Played(scenario.only(play.done), check, [play.exchange(n) for n in play.done])
