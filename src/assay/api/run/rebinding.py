"""Learning a dependency that the spec hides, from an error such as "Block document 7 not found"."""

import re
from collections.abc import Sequence

from assay.api.plan import Binding, Step
from assay.api.plan.words import canonical, split
from assay.api.run.complaints import Complaint
from assay.api.run.drafts import Draft
from assay.api.run.recipes import Recipe
from assay.api.run.resources import Resources, creates, kind_of
from assay.api.run.values import is_id

CONFIDENCE = 0.8

_ABSENT = re.compile(r"not (?:be )?found|n[o']t (?:find|exist)|no such|unknown|non-?existent", re.IGNORECASE)


def rebind(
    resources: Resources, step: Step, recipe: Recipe, draft: Draft, complaints: Sequence[Complaint]
) -> Recipe | None:
    """None unless the error names one input and a kind of thing that is not yet its source."""
    for complaint in complaints:
        if not _ABSENT.search(complaint.text):
            continue
        sent = [
            (i, draft.sent[i.location, i.path]) for i in step.fields if (i.location, i.path) in draft.sent
        ]
        sent = [
            (i, s) for i, s in sent if i.location != "path" and not recipe.edit((i.location, i.path)).binding
        ]
        quoted = [i for i, s in sent if len(str(s.value)) > 7 and str(s.value).strip("[]'") in complaint.text]
        named = [i for i, _ in sent if complaint.where[-1:] == (i.leaf,)]
        guessed = [i for i, s in sent if is_id(i.leaf) and isinstance(s.origin, tuple)]
        inputs = quoted or named or guessed
        creators = _creators_named(resources, complaint.text) if len(inputs) == 1 else []
        if not creators or creators[0] is step:
            continue
        item, producers = inputs[0], [creator.operation for creator in creators]
        planned = step.bindings.get((item.location, item.path))
        if not planned or planned.producer not in producers:
            binding = Binding(item, producers[0], "", "error", CONFIDENCE, complaint.text, producers[1:])
            return recipe.edited((item.location, item.path), binding=binding, choice=0, include=True)
    return None


def _creators_named(resources: Resources, text: str) -> list[Step]:
    """Those of the longest kind that the text mentions."""
    words = canonical(split(text[:200]))
    runs = {words[at : at + size] for size in (1, 2, 3) for at in range(len(words))}
    found = [step for step in resources.steps if creates(step) and kind_of(step) in runs]
    longest = max(map(kind_of, found), key=len, default=None)
    return [step for step in found if kind_of(step) == longest]
