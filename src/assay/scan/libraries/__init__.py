"""What well-known libraries do with input: a data file each, and an adapter where data cannot say it."""

from pathlib import Path

from assay.scan.libraries import (
    builtins,
    callbacks,
    data,
    files,
    markup,
    parsers,
    paths,
    patterns,
    reflection,
    signatures,
    urls,
)

DATA = data.load(Path(__file__).parent)
HOOKS = [
    *(data.hooks_for(document) for document in DATA),
    *(
        module.hooks
        for module in (
            builtins,
            callbacks,
            files,
            markup,
            parsers,
            paths,
            patterns,
            reflection,
            signatures,
            urls,
        )
    ),
]
