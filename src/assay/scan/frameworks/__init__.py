"""How frameworks bring input to a program: a data file each, and an adapter where data cannot say it."""

from assay.scan.frameworks import (
    entries,
    errors,
    forms,
    known,
    middleware,
    models,
    parameters,
    requests,
    responses,
    routing,
    shared,
    signals,
)
from assay.scan.libraries import data

HOOKS = [
    *(data.hooks_for(document) for document in known.DATA),
    *(
        module.hooks
        for module in (
            entries,
            errors,
            forms,
            middleware,
            models,
            parameters,
            requests,
            responses,
            routing,
            shared,
            signals,
        )
    ),
]
