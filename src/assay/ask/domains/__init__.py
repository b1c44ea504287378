"""What is particular to a field: its profile, and any rules that a profile cannot state."""

from typing import Protocol

from assay.ask.answers import Frame, Language
from assay.ask.domains.drugs.dosing import Dosing
from assay.ask.profile import Profile
from assay.ask.retrieve.findings import Findings


class Domain(Protocol):
    def describe(self, frame: Frame) -> Frame:
        """With what the conversation has said of the person whom the question is about."""

    def fit(self, frame: Frame, findings: Findings) -> Findings:
        """The evidence that applies to that person."""

    def dimensions(self, text: str, language: Language) -> frozenset[str]:
        """The kinds of condition that a label states."""

    def has_amount(self, text: str) -> bool:
        """Whether it gives an amount to use, which is right only for some."""


class General:
    """For a field whose statements hold for everyone."""

    def describe(self, frame: Frame) -> Frame:
        return frame

    def fit(self, frame: Frame, findings: Findings) -> Findings:
        return findings

    def dimensions(self, text: str, language: Language) -> frozenset[str]:
        return frozenset()

    def has_amount(self, text: str) -> bool:
        return False


_DOMAINS: dict[tuple[str, str | None], Domain] = {}


def domain_of(profile: Profile) -> Domain:
    """Any profile with a `measured` facet gets the dosing rules."""
    key = profile.name, profile.text
    if key not in _DOMAINS:
        _DOMAINS[key] = Dosing(profile) if profile.amounts else General()
    return _DOMAINS[key]
