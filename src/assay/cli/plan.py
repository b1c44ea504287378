"""`assay plan`: what each operation needs, and the order that follows."""

import gc
import json
from typing import TYPE_CHECKING, Annotated

import typer

from assay.cli import options as shared
from assay.cli.terminal import show, warn
from assay.errors import ConfigError

if TYPE_CHECKING:
    from assay.api.plan import Plan, Step

_CHOOSING = ("include", "exclude", "allow", "values", "read_only")  # the settings that decide what is sent


def plan(
    spec: shared.SpecArgument,
    as_json: shared.AsJson = False,
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a Mermaid flowchart.")] = False,
    why: Annotated[
        str | None, typer.Option(metavar="OPERATION", help="Explain one step, such as 'POST /products'.")
    ] = None,
    read_only: shared.ReadOnly = False,
    ref_root: shared.RefRoot = None,
    config: shared.ConfigFile = None,
) -> None:
    """Order a spec's operations by what they need, and say which a run would withhold. Sends nothing."""
    from assay.api.options import Options
    from assay.api.plan import make_plan
    from assay.api.report import plans
    from assay.api.safety.verdicts import Verdicts
    from assay.openapi import load

    if as_json and mermaid:
        raise ConfigError("Choose one of --json and --mermaid.")
    settings = shared.read_settings(config)
    gc.disable()  # Nearly all that is allocated here lives until the end.
    made = make_plan(load(spec, ref_root=ref_root or settings.get("ref_root")), settings.get("bindings"))
    for problem in made.spec.problems:
        warn(problem.message + (f" ({problem.operation})" if problem.operation else ""))
    # The file's credentials are not needed, and the variables that they name may not be set.
    chosen = {key: value for key, value in settings.items() if key.startswith(_CHOOSING)}
    chosen["read_only"] = read_only or chosen.get("read_only", False)
    options = Options(url="http://localhost", **chosen)
    verdicts = Verdicts.of(made, options)
    step = _find(made, why) if why else None
    if as_json:
        document = plans.plan_json(made, verdicts)
        if step:
            document["steps"] = [document["steps"][made.steps.index(step)]]
        print(json.dumps(document))
    elif mermaid:
        show((line, "") for line in plans.mermaid(made))
    else:
        show(plans.why(made, step, verdicts) if step else plans.table(made, verdicts))
    gc.freeze()
    gc.enable()


def _find(made: "Plan", wanted: str) -> "Step":
    from difflib import get_close_matches

    method, _, path = wanted.strip().partition(" ")
    label = f"{method.upper()} {path.strip()}"
    for step in made.steps:
        if label.rstrip("/") == step.operation.label.rstrip("/") or wanted == step.operation.operation_id:
            return step
    near = get_close_matches(label, made.spec.by_label, 3)
    raise ConfigError(
        f"The spec has no operation {wanted!r}." + (f" Nearest: {', '.join(near)}." if near else "")
    )
