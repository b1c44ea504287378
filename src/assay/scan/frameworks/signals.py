"""Signals of Django and blinker: a receiver gets what is sent, or the record that was saved."""

from dataclasses import dataclass

from assay.scan.engine import calls
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Class, Module
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Callee, Trait, Value
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()


@dataclass(frozen=True)
class Signal(Trait):
    identity: str


@hooks.intercept("*.{send,send_robust,asend,send_async}")
def _sent(frame: Frame, site: Site) -> None:
    is_a_signal = site.name.startswith(("blinker.", "django.dispatch.", "flask.signals."))
    if is_a_signal and any(value.tainted for value in site.values()):
        name = n.last_name(site.receiver_node)
        for receiver in frame.names.takers(f"signal {name}", ""):
            homes = {_home(frame, module, name) for module in (frame.module, receiver.module)}
            if len(homes - {None}) < 2:
                calls.call_function(frame, Callee(receiver), site.without_receiver())


def _home(frame: Frame, module: Module, name: str) -> str | None:
    """Where the signal that a file means by this name is made, if that is seen."""
    signal = frame.names.lookup(module, name).trait
    return signal.identity if isinstance(signal, Signal) else None


@hooks.model("django.dispatch.*.Signal blinker.*.{Signal,signal} {blinker,flask.signals}.Namespace().signal")
def _made(frame: Frame, site: Site) -> Value:
    return Value(
        name=f"{site.name}()", trait=Signal(site.first.string or f"{frame.module.path} {site.node.start}")
    )


@hooks.entry
def _receiving(frame: Frame, callee: Callee) -> None:
    """`@receiver(post_save, sender=Model)`"""
    for decorator in callee.function.node.decorators if "instance" in frame.variables else ():
        if isinstance(decorator, n.Call) and n.last_name(decorator) == "receiver":
            senders = (frame.evaluate(each.value) for each in decorator.keywords if each.name == "sender")
            for model in (target for sender in senders for target in sender.targets):
                if isinstance(model, Class):
                    frame.variables["instance"] = Value(cls=model)
