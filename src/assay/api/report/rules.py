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
    "survives_fuzzing": Explanation(
        "Random sequences do no harm",
        "Operations were sent in random order with random values, and every answer was checked.",
        "What this finds is reported under the check that it breaks.",
    ),
    "answers": Explanation(
        "Every request gets an answer",
        "The server hung, closed the connection or broke off its response.",
        "Look in the server's log for a crash, a deadlock or unbounded work.",
    ),
    "custom": Explanation(
        "Your own checks pass",
        "A check in your file of hooks failed on a response.",
        "The detail names the file and line of the assertion.",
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
    "headers_fit_schema": Explanation(
        "Headers are as documented",
        "A response lacks a header that the spec requires, or has one that breaks its schema.",
        _EITHER,
    ),
    "no_stack_trace": Explanation(
        "Errors show no stack trace",
        "An error response shows the server's stack trace, with its file names and libraries.",
        "Switch off the framework's debug mode, and write the trace to the log alone.",
        209,
    ),
    "write_only_stays_hidden": Explanation(
        "Write-only fields stay hidden",
        "A response holds a field that the spec marks as writeOnly, such as a password.",
        "Leave the field out when the object is serialised.",
        200,
    ),
    "reads_back": Explanation(
        "What is written reads back",
        "A write was accepted, but reading the resource afterwards does not give the value that was sent.",
        "See that the handler saves the field. If the server ignores it on purpose, mark it readOnly.",
    ),
    "views_agree": Explanation(
        "Every view of a resource agrees",
        "Two answers show one resource with different values, though nothing was written between them.",
        "Build both from the same query and serialiser, and look for a stale cache.",
    ),
    "put_is_idempotent": Explanation(
        "A PUT can be repeated",
        "The same PUT, sent twice, left the resource other than once did.",
        "Replace the stored value, rather than adding to it.",
    ),
    "location_resolves": Explanation(
        "Location leads to the new resource",
        "A create answered 201 with a Location at which nothing is found.",
        "Build the header from the route that reads the resource.",
    ),
    "refusal_changes_nothing": Explanation(
        "A refused write changes nothing",
        "A write was answered with a 4xx, and part of it can be read afterwards.",
        "Validate before anything is changed, or roll the transaction back.",
    ),
    "read_only_stays_fixed": Explanation(
        "Clients cannot set protected fields",
        "A client set a field that is read-only, or one that grants a privilege and is no input.",
        "Copy only the documented inputs from the request to the record.",
        915,
    ),
    "no_injection": Explanation(
        "Inputs are not run as SQL",
        "A true and a false SQL condition in an input gave different results.",
        "Pass the value to the database as a bound parameter.",
        89,
    ),
    "unique_keys_hold": Explanation(
        "Unique keys hold under concurrency",
        "A name that is refused a second time was accepted twice when both requests came at once.",
        "Enforce it with a unique constraint, rather than a look-up before the insert.",
        362,
    ),
    "preconditions_hold": Explanation(
        "If-Match holds",
        "An update was accepted with an ETag that another update had made out of date.",
        "Compare the version and write in one statement or transaction.",
        362,
    ),
    "no_lost_update": Explanation(
        "Concurrent patches both count",
        "Two patches of different fields were accepted at once, and one of them was lost.",
        "Write only the fields that were sent, or lock the row while it is read and written.",
        362,
    ),
    "optional_inputs_work": Explanation(
        "Optional inputs work",
        "Each optional input, listed value and pair of inputs was sent, and the answers were checked.",
        "What this finds is reported under the check that the answer failed.",
    ),
    "survives_odd_input": Explanation(
        "Invalid and extreme values are survived",
        "One input at a time was given an invalid or extreme value, and the answers were checked.",
        "What this finds is reported under the check that the answer failed.",
    ),
    "patch_leaves_the_rest": Explanation(
        "A patch leaves other fields alone",
        "A PATCH changed a field that it was not sent.",
        "Apply only the fields that the request has, and no defaults for the others.",
    ),
    "created_is_listed": Explanation(
        "What is created is listed",
        "A resource was created, and is not in the whole list of its kind.",
        "Look for a stale cache or a hidden filter. If the list is meant to leave some out, say so.",
    ),
    "list_keeps_to_its_parent": Explanation(
        "A list keeps to its parent",
        "What was created under one parent is in the list of another.",
        "Filter the query by the parent's key in the path.",
    ),
    "deleted_is_gone": Explanation(
        "What is deleted is gone",
        "A delete succeeded, but the resource can still be read or is still listed.",
        "See that the delete is committed, and that reads and lists leave deleted resources out.",
    ),
    "filter_holds": Explanation(
        "Filters hold",
        "A list has items that its filter rules out, or lacks items that match it.",
        "See that the parameter reaches the query, or take it out of the spec.",
    ),
    "order_holds": Explanation(
        "Lists are sorted as asked",
        "A list is not in the order that its parameters ask for.",
        "See that the field and the direction reach the query.",
    ),
    "limit_holds": Explanation(
        "Limits hold", "A page has more items than were asked for.", "Apply the page size to the query."
    ),
    "pages_follow_on": Explanation(
        "Pages neither repeat nor skip",
        "The second page of a list repeats an item of the first, or leaves one out.",
        "Check how the offset is worked out, and sort by a unique key last.",
    ),
    "total_counts_the_items": Explanation(
        "Totals count the items",
        "The total that a list gives is not the number of items on all its pages.",
        "Count with the same conditions as the query that fetches the items.",
    ),
    "needs_credentials": Explanation(
        "Secured operations need credentials",
        "An operation that the spec calls secured succeeded with no credentials.",
        "Authenticate the request. If the operation is public, give it `security: []`.",
        306,
    ),
    "closed_to_others": Explanation(
        "One user's resources are closed to another",
        "A second user could read, change or delete what the first had made.",
        "Check that the resource belongs to the caller before acting on it.",
        639,
    ),
    "rejects_invalid_input": Explanation(
        "Invalid input is rejected",
        "A request that breaks the spec was accepted.",
        "Validate the input and answer with a 4xx, or loosen the spec.",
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
