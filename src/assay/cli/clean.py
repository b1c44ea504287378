"""`assay clean`: finish the clean-up of runs that crashed or were cut off."""

import typer

from assay.cli import options as shared
from assay.cli import target
from assay.cli.terminal import show
from assay.wording import counted


def clean(
    url: shared.Url = None,
    header: shared.Headers = None,
    auth: shared.Auth = None,
    app: target.App = None,
    hooks: target.HookFile = None,
    ca_bundle: target.CaBundle = None,
    client_cert: target.ClientCert = None,
    client_key: target.ClientKey = None,
    insecure: target.Insecure = False,
    config: shared.ConfigFile = None,
) -> None:
    """Delete what earlier runs made on this server and could not delete."""
    from assay.api.safety.recovery import finish

    settings = shared.read_settings(config)
    with target.opened(app, hooks, ca_bundle, client_cert, client_key, insecure) as given:
        options = shared.run_options(settings, url, header, auth, **given)
        outcome = finish(options)
    show((f"{one.made_by}: {one.name} may still be there: {one.why}", "yellow") for one in outcome.left)
    show((f"{one.made_by}: {one.name} was left alone: {one.why}", "") for one in outcome.replaced)
    show((f"To give up on them, delete {path}", "dim") for path in outcome.journals)
    had_work = outcome.gone or outcome.left or outcome.replaced
    said = f"{counted(outcome.gone, 'resource')} gone, {len(outcome.left)} left."
    show([(said if had_work else f"No journal is open for {options.url}.", "bold")])
    raise typer.Exit(int(bool(outcome.left)))
