"""Trying a model's values on the operations that nothing else has reached."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from assay.api.engine.runner import Runner
from assay.api.events import Stage
from assay.api.generate.llm import suggest_values
from assay.api.plan.fields import is_id, is_name
from assay.api.templates import Template
from assay.model import Model

CONCURRENT_CALLS = 4
TRIES = 3


def ask_for_values(runner: Runner, model: Model) -> Iterator[Stage | None]:
    refused = {
        step: progress.failure
        for step in runner.steps
        if not (progress := runner.progress[step]).success and progress.failure
        if progress.failure.status in (400, 422)
    }
    if not refused:
        return
    yield Stage("asking the model for values")
    model.hide(*runner.secrets)
    pool = ThreadPoolExecutor(CONCURRENT_CALLS)
    try:
        answers = pool.map(lambda step: suggest_values(model, step.operation, refused[step]), refused)
        for step, values in zip(refused, answers, strict=True):
            template = tried = refused[step].request.template or Template()
            for (location, name), value in values.items():
                path = tuple(name.split(".")) if location == "body" else (name,)
                # A key that a model thinks of may be that of somebody's resource.
                keyed = (location, path) in step.bindings or is_id(path[-1]) or is_name(path[-1])
                if not (runner.options.guards(step) and (keyed or isinstance(value, dict | list))):
                    template = template.with_value((location, path), value)
            if template != tried:
                runner.search.pursue(step, runner.search.targets(step)[:1], TRIES, template, vary=False)
            yield None
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
