"""Every error that Assay raises on purpose. The message is written for the user."""


class AssayError(Exception):
    """The job could not be done."""


class SpecError(AssayError):
    """An OpenAPI document, or a part of one, cannot be used."""


class ConfigError(AssayError):
    """An option or a configuration file is wrong."""
