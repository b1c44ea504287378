"""Every kind of expectation, by its name: `expect.Equals(["price"], 4)`."""

import assay.api.job  # noqa: F401  (its checks define the kinds)
from assay.api.oracles.expectations import Expectation


def __getattr__(name: str) -> type[Expectation]:
    if name not in Expectation.kinds:
        raise AttributeError(f"no expectation is called {name!r}; there are {', '.join(__dir__())}")
    return Expectation.kinds[name]


def __dir__() -> list[str]:
    return sorted(Expectation.kinds)
