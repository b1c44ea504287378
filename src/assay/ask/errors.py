"""What can go wrong with a document, a library or a question."""

from assay.errors import AssayError


class Unreadable(AssayError):
    """A file is skipped. The message says why, without the file's name."""


class LibraryError(AssayError):
    """The library is missing, damaged or of another version."""


class LibraryUnavailable(LibraryError):
    """The library cannot be reached just now. Trying again may work."""


class TurnTaken(AssayError):
    """Another writer stored this turn of the conversation first."""


class UnknownConversation(AssayError):
    """No conversation has this id."""


class BadQuestion(AssayError):
    """The question is empty or too long, or its conversation id cannot be one."""
