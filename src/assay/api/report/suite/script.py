"""The run's requests as acts that can be played again: who sends each, what it needs and what undoes it."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from assay.api.http.exchange import Exchange
from assay.api.plan import Role
from assay.api.report.hiding import Hider
from assay.api.report.suite.accounts import Accounts
from assay.api.report.suite.history import History, is_mutated
from assay.api.report.suite.permits import Level, Permit, Permits
from assay.api.report.suite.requests import Filled, Filler, Unwritable
from assay.api.report.suite.source import Take, with_takes
from assay.api.state.resources import at_item, creates
from assay.openapi import Operation

MAX_TRIED = 12  # exchanges of one operation, in search of one that can be played again


@dataclass
class Act:
    exchange: Exchange
    filled: Filled
    who: str = "api"  # the fixture that sends it: api, other or anonymous
    needs: list[Exchange] = field(default_factory=list)
    permit: Permit = field(default_factory=Permit)
    undo: "Undo | None" = None
    closes: bool = False  # it makes an account, which deletes itself
    own_account: bool = False  # its test must not act as the shared user


@dataclass(eq=False)
class Undo:
    """The deletion of what an operation makes, in terms of that operation's reply alone."""

    made: Exchange
    filled: Filled


class Script:
    def __init__(self, history: History, hider: Hider) -> None:
        self.history, self.hider = history, hider
        self.accounts = Accounts(history, hider)
        self._permits = Permits(history)
        self.act, self._undo = cache(self._act), cache(self._find_undo)

    def chain(self, *exchanges: Exchange) -> list[Act]:
        """With all that they need, in the run's order."""
        found = list(dict.fromkeys(exchanges))
        for exchange in found:
            found += [need for need in self.act(exchange).needs if need not in found]
        return [self.act(exchange) for exchange in sorted(found, key=lambda exchange: exchange.number)]

    def permit(self, *exchanges: Exchange) -> Permit:
        """That of the least permitted request which they need, with its operation named."""
        acts = self.chain(*exchanges)
        if self.accounts.sign_up and any(act.own_account or act.who == "other" for act in acts):
            acts.append(self.act(self.accounts.sign_up))
        worst = max(acts, key=lambda act: act.permit.level)
        return replace(worst.permit, reason=f"{worst.exchange.operation.label}: {worst.permit.reason}")

    def _act(self, exchange: Exchange) -> Act:
        history, accounts, step = self.history, self.accounts, self.history.step(exchange)
        try:
            filled = Filler(history, self.hider, exchange).fill()
        except Unwritable as error:
            return Act(exchange, Filled(""), permit=Permit(Level.NEVER, str(error)))
        who = {"user": "api", "other": "other"}.get(
            exchange.identity, "anonymous" if accounts.needed else "api"
        )
        ends = step.role is Role.END_SESSION
        # It is known to work for a new account only if the run sent it as one.
        ends = ends and (who == "other" or history.runner.session.is_own)
        who = "api" if ends and who == "other" else who
        filled = self._as_its_sender(filled, exchange, who)
        personal = step.about_self and step.role is not Role.READ and history.runner.session.is_own
        refers = any(take.holder.startswith("api") for take in filled.takes)
        own_account = bool(accounts.sign_up) and who == "api" and (ends or personal or refers)
        act = Act(exchange, filled, who, own_account=own_account)
        act.needs = list(dict.fromkeys(take.exchange for take in filled.takes if not take.holder))
        if self._makes(exchange, filled):
            act.closes = accounts.closes(exchange.operation)
            act.undo = None if act.closes else self._undo(exchange.operation)
        parents = [
            t.exchange for u in filled.uses if u.location == "path" and isinstance(t := u.written, Take)
        ]
        held = any(
            inner.undo or inner.closes for inner in self.chain(*(p for p in parents if p in act.needs))
        )
        undone = bool(act.undo or act.closes or held)
        act.permit = self._permits.of(
            exchange, filled, own_account=own_account or who == "other", undone=undone
        )
        act.needs += [
            earlier
            for earlier in history.groundwork(exchange)
            if earlier not in act.needs and self.permit(earlier).level <= self._level(act)
        ]
        return act

    def _level(self, act: Act) -> Level:
        return max([act.permit.level, *(inner.permit.level for inner in self.chain(*act.needs))])

    def _as_its_sender(self, filled: Filled, exchange: Exchange, who: str) -> Filled:
        """An account's own id or token must be that of whoever sends the request next time."""

        def moved(take: Take) -> Take:
            part = self.accounts.part(take.exchange, exchange.identity)
            return replace(take, holder=f"{who}.{part}") if part else take

        def all_moved(value: Any) -> Any:
            return with_takes(value, moved)

        uses = [replace(use, written=all_moved(use.written)) for use in filled.uses]
        return replace(
            filled, arguments=all_moved(filled.arguments), keywords=all_moved(filled.keywords), uses=uses
        )

    def _makes(self, exchange: Exchange, filled: Filled) -> bool:
        """Or would, once the server stops crashing on it."""
        history, step = self.history, self.history.step(exchange)
        if exchange in history.made:
            return history.made[exchange].owned
        fresh = [not isinstance(u.written, Take) for u in filled.uses if u.location == "path"]
        chooses = at_item(step) and exchange.request.method in ("PUT", "POST") and not step.links
        if chooses:
            return not exchange.ok and any(fresh[-1:])
        return not exchange.ok and (creates(step) or any(e in history.made for e in history.of_step[step]))

    def _find_undo(self, operation: Operation) -> Undo | None:
        history = self.history
        pairs = [
            (made, deletion)
            for made in history.of_step[history.runner.plan.step_of[operation]]
            if (instance := history.made.get(made)) and instance.owned and not is_mutated(made)
            for deletion in history.users[made]
            if history.step(deletion) in history.runner.resources.removers[instance.source]
            and not is_mutated(deletion)
        ]
        for made, deletion in pairs[: 3 * MAX_TRIED]:
            try:
                filled = Filler(history, self.hider, deletion, about=made).fill()
            except Unwritable:
                continue
            keys = [s for s in deletion.request.sources if s.location == "path"]
            aimed = all(source.exchange is made for source in keys[-1:])
            level = self._permits.of(deletion, filled, own_account=False, undone=True).level
            if aimed and {take.exchange for take in filled.takes} == {made} and level is not Level.NEVER:
                return Undo(made, filled)
        return None
