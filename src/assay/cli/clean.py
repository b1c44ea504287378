"""`assay clean`: finish the clean-up of runs that crashed or were cut off."""

import typer

from assay.cli import options as shared
from assay.cli.terminal import show


def clean(
    url: shared.Url = None,
    header: shared.Headers = None,
    auth: shared.Auth = None,
    config: shared.ConfigFile = None,
) -> None:
    """Delete what earlier runs made on this server and could not delete."""
    from assay.api.report.summary import count
    from assay.api.safety.recovery import finish

    options = shared.run_options(shared.read_settings(config), url, header, auth)
    deleted, left = finish(options)
    show((f"{thing.made_by}: {thing.name} is still there: {thing.why}", "yellow") for thing in left)
    said = (
        f"{count(deleted, 'thing')} gone, {len(left)} left."
        if deleted or left
        else f"No journal is open for {options.url}."
    )
    show([(said, "bold")])
    raise typer.Exit(int(bool(left)))
