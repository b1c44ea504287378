"""${ASSAY_NAME} in a configuration file stands for that environment variable."""

import os
import re
from dataclasses import fields, is_dataclass, replace
from typing import Any

from assay.errors import ConfigError

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def _variable(name: str) -> str:
    # A file in someone else's repository must not be able to send any secret it likes to a URL of its own.
    if not name.startswith("ASSAY_") or name.startswith("ASSAY_MODEL"):
        raise ConfigError(
            f"The configuration reads ${{{name}}}, but may read only ASSAY_* variables, less the model's."
        )
    if name not in os.environ:
        raise ConfigError(f"The configuration reads ${{{name}}}, which is not set.")
    return os.environ[name]


def expand(value: Any, used: list[str]) -> Any:
    """The values of the variables are added to `used`, since they are secrets."""
    if isinstance(value, str):
        used += map(_variable, _VARIABLE.findall(value))
        return _VARIABLE.sub(lambda found: _variable(found[1]), value)
    if isinstance(value, dict):
        return {key: expand(item, used) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item, used) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{field.name: expand(getattr(value, field.name), used) for field in fields(value)}
        )
    return value
