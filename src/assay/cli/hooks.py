"""A file of hooks."""

import inspect
from difflib import get_close_matches
from pathlib import Path

from assay.api.hooks import Hooks
from assay.errors import ConfigError
from assay.user_code import run_file

_NAMES = ("value", "change", "sign", "login")


def load_hooks(path: Path) -> Hooks:
    defined = {name: item for name, item in run_file(path).items() if inspect.isfunction(item)}
    checks = {name: item for name, item in defined.items() if name == "check" or name.startswith("check_")}
    named = {name: defined[name] for name in _NAMES if name in defined}
    for name, function in defined.items():
        near = [hook for hook in get_close_matches(name, (*_NAMES, "check"), 1, 0.85) if hook not in defined]
        if near and function.__module__ == path.stem and name not in checks and name[0] != "_":
            raise ConfigError(
                f"{path}: `{name}` is no hook; did you mean `{near[0]}`? If not, name it `_{name}`."
            )
    if not named and not checks:
        raise ConfigError(f"{path} defines no hook: {', '.join(_NAMES)} or check_NAME.")
    for name, function in (named | checks).items():
        if inspect.iscoroutinefunction(function):
            raise ConfigError(f"{path}: `{name}` must be a plain function, not `async`.")
    return Hooks(**named, checks=checks)
