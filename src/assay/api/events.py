"""What a run tells those who watch it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stage:
    """The run has turned to something else."""

    name: str
