"""What each check means, for those who meet it in a report."""

from typing import NamedTuple


class Explanation(NamedTuple):
    title: str
    meaning: str
    advice: str
    cwe: int | None = None  # where a failure is a matter of security


_EITHER = "Change the server, or the spec if the server is right."
_MINED = "Change the server, or the spec's words. `assay oracles` shows the rule and can switch it off."

_EXPLANATIONS = {
    "no_server_error": Explanation(
        "No server error",
        "The server answered a request with a 5xx status.",
        "Find the exception in the server's log. Input that cannot be used should get a 4xx.",
    ),
    "answers": Explanation(
        "Every request gets an answer",
        "The server hung, closed the connection or broke off its response.",
        "Look in the server's log for a crash, a deadlock or unbounded work.",
    ),
    "documented_status": Explanation(
        "Statuses are documented",
        "The server answered with a status that the operation does not list.",
        "List it under the operation's responses, or answer with one that is listed.",
    ),
    "documented_content_type": Explanation(
        "Content types are documented",
        "A response's media type is not one that the spec lists for it, or a documented body is absent.",
        _EITHER,
    ),
    "body_fits_schema": Explanation(
        "Bodies fit their schema", "A response's body breaks the schema that the spec gives for it.", _EITHER
    ),
    "write_only_stays_hidden": Explanation(
        "Write-only fields stay hidden",
        "A response holds a field that the spec marks as writeOnly, such as a password.",
        "Leave the field out when the object is serialised.",
        200,
    ),
    "type_check": Explanation(
        "Fields have the described type", "A field is not of the type that its description gives.", _MINED
    ),
    "value_check": Explanation(
        "Fields have an allowed value", "A field has a value that its description rules out.", _MINED
    ),
    "presence_check": Explanation(
        "Fields are present as described", "A field is missing, or is there when it should not be.", _MINED
    ),
    "format_check": Explanation(
        "Fields have the described format", "A field is not in the format that is described for it.", _MINED
    ),
    "range_check": Explanation(
        "Fields are within their range", "A number, length or size is outside its described bounds.", _MINED
    ),
    "relationship_check": Explanation(
        "Related fields agree", "A field contradicts another field, or the request.", _MINED
    ),
}


def explain(check: str) -> Explanation:
    """Checks are named for the property that they test, so an unlisted one still reads as a sentence."""
    title = check.replace("_", " ").strip().capitalize() or "Unnamed check"
    meaning = f"The server's answers do not have this property: {title.lower()}."
    return _EXPLANATIONS.get(check, Explanation(title, meaning, f"Repeat the requests to see it. {_EITHER}"))
