"""What may be sent to a server that holds other people's data."""

from assay.api.auth.session import Session
from assay.api.options import Options
from assay.api.plan import Role, Step
from assay.api.plan.fields import is_id
from assay.api.plan.roles import last_words
from assay.api.plan.routes import literals
from assay.api.plan.words import singular, vocabulary
from assay.api.state.names import Names
from assay.api.state.progress import Draft
from assay.api.state.resources import Resources, at_item, creates, removes
from assay.api.state.store import Account, Instance

IRREVERSIBLE = "its effect cannot be undone"
DESTRUCTIVE = "it may destroy data that the run did not make"
OWN_ACCOUNT = "it changes your account or its credentials"
NOT_OWNED = "it acts on something that the run did not make"
UNDELETABLE = "the run could not delete what it makes"
MAY_OVERWRITE = "its key may already be in use"

_IRREVERSIBLE = vocabulary(
    "pay payment charge refund payout withdraw withdrawal checkout purchase buy capture transfer invite "
    "invitation send resend sms notify broadcast deploy dispatch publish"
)
_GLOBAL = vocabulary("default primary")
_CREDENTIALS = vocabulary(
    "key token email password credential session oauth oauth2 mfa totp identity apikey pat"
)


class Gate:
    """Each method returns the rule that withholds a request, or None."""

    def __init__(self, options: Options, resources: Resources, names: Names, session: Session) -> None:
        self._session = session
        self._options, self._resources, self._names = options, resources, names

    def refusal(self, step: Step, draft: Draft | None = None, account: Account | None = None) -> str | None:
        own = bool(account.instance) if account else self._session.is_own
        rule = self.of_step(step, own_account=own)
        return rule or (self.of_draft(step, draft, own_account=own) if draft else None)

    def of_step(self, step: Step, *, own_account: bool) -> str | None:
        """`own_account`: the request would act for an account that the run made."""
        if not self._options.guards(step) or self._allowed(step) or step.role in (Role.SIGN_UP, Role.LOG_IN):
            return None
        last = next(reversed(literals(step.shape)), ()) if creates(step) else last_words(step.shape)
        words = {singular(word) for word in last}
        edges = {singular(word) for word in (*last[:1], *last[-1:])}
        # `payment_methods` and `deploy_keys` are resources; `payments` and `send_invoice` are deeds.
        deeds = (
            {singular(last[-1])}
            if last and creates(step) and self._resources.removers[step.operation]
            else edges
        )
        if step.role is not Role.DELETE and deeds & _IRREVERSIBLE:
            return IRREVERSIBLE
        if step.role is Role.END_SESSION:
            sessions = step.about_self or any(cue in "".join(last) for cue in ("out", "refresh"))
            return None if own_account and sessions else OWN_ACCOUNT
        if step.about_self and own_account:
            return None
        if step.role is Role.WIPE:
            return OWN_ACCOUNT if step.about_self else DESTRUCTIVE
        if creates(step):
            everywhere = {singular(word) for segment in literals(step.shape) for word in segment}
            grants = everywhere & _CREDENTIALS and (step.about_self or not step.keys) and "user" not in words
            if grants and (step.about_self or words & {"token", "apikey", "session", "pat"}):
                return OWN_ACCOUNT
            parents = step.keys[:-1] if at_item(step) else step.keys
            return None if parents or self._resources.removers[step.operation] else UNDELETABLE
        if words & _GLOBAL and len(step.keys) < 2:
            return NOT_OWNED
        if step.keys or (step.subject and (step.subject.input.required or step.operation.method != "DELETE")):
            return None
        return OWN_ACCOUNT if step.about_self else NOT_OWNED

    def of_draft(self, step: Step, draft: Draft, *, own_account: bool) -> str | None:
        if not self._options.guards(step) or step.role in (Role.SIGN_UP, Role.LOG_IN):
            return None
        pins, allowed = self._options.pins(step.operation), self._allowed(step)
        own_pins = self._options.values.get(step.operation.label, {})
        chooses = (
            at_item(step) and draft.picks[-1].instance is None and step.operation.method in ("PUT", "POST")
        )
        for pick in draft.picks:
            name, last = pick.key.own or pick.key.names[-1], pick is draft.picks[-1]
            if name in own_pins or (
                name in pins and (not last or creates(step) or allowed) and not (last and chooses)
            ):
                continue
            if pick.instance:
                as_picked = all(
                    draft.request.parameters["path", n] == v for n, v in pick.values.items() if n not in pins
                )
                if not (pick.instance.owned and pick.certain and as_picked):
                    return NOT_OWNED
            elif not self._is_free(step, draft, name, chooses=chooses and last):
                return MAY_OVERWRITE if chooses and last else NOT_OWNED
        if not step.keys and step.subject and step.subject.input.name not in own_pins and not allowed:
            named = (step.subject.input.location, step.subject.input.path) in draft.sent
            if not (named and draft.subject and draft.subject.owned and draft.subject in draft.references):
                return NOT_OWNED
        for binding in draft.invented:
            if binding.confidence >= 0.8 and (
                is_id(binding.input.leaf) or binding.input.schema.type != "string"
            ):
                return NOT_OWNED
        for (location, path), sent in draft.sent.items():
            made_up = path and is_id(path[-1]) and type(sent.value) is int and isinstance(sent.origin, tuple)
            if made_up and location != "path" and not self._names.marks(sent.value) and sent.value < 2**63:
                return NOT_OWNED  # Its bounds left no room above the ids in use.
        undoable = self._resources.removers[step.operation] or any(map(self.removable, draft.parents))
        if (creates(step) or chooses) and not (undoable or allowed or (step.about_self and own_account)):
            return UNDELETABLE
        return None

    def _is_free(self, step: Step, draft: Draft, name: str, *, chooses: bool) -> bool:
        """Whether a path value that is no instance's key is harmless."""
        sent = draft.sent.get(("path", (name,)))
        if sent is None:
            return False
        if self._names.marks(sent.value):
            return chooses and not step.links
        inside = bool(draft.parents) and draft.picks[0].instance is not None
        return inside and not removes(step) and not str(sent.value).isdecimal()

    def removable(self, instance: Instance) -> bool:
        return instance.owned and any(
            self._resources.removers[one.source] for one in (instance, *instance.containers)
        )

    def _allowed(self, step: Step) -> bool:
        return step.operation.label in self._options.allow
