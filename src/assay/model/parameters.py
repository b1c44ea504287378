"""The parts of a request on which endpoints disagree: sampling parameters and the JSON schema."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from assay.model.completions import reached_token_limit
from assay.model.transport import Response

# Reasoning models reject the first name, and not every other endpoint knows the second.
_NEXT_TOKEN_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": None}


@dataclass(frozen=True)
class Parameters:
    temperature: bool = True
    token_limit: str | None = "max_tokens"

    def body(self, tokens: int) -> dict[str, int]:
        temperature = {"temperature": 0} if self.temperature else {}
        return temperature | ({self.token_limit: tokens} if self.token_limit else {})

    def after(self, response: Response) -> "Parameters":
        """What is left to try. The whole error is searched, as many endpoints leave out its `param`."""
        if not response.is_rejection or reached_token_limit(response):
            return self
        error, token_limit = response.text.lower(), self.token_limit
        if "maximum context length" in error:
            token_limit = None  # vLLM wants room for the whole limit. Without one, the context is the limit.
        elif token_limit and token_limit in error:
            token_limit = _NEXT_TOKEN_LIMIT[token_limit]
        return Parameters(self.temperature and "temperature" not in error, token_limit)


def response_format(shape: type[BaseModel]) -> dict[str, Any]:
    schema = {"name": shape.__name__, "strict": True, "schema": _strict(shape.model_json_schema())}
    return {"type": "json_schema", "json_schema": schema}


def _strict(schema: dict[str, Any]) -> dict[str, Any]:
    """Strict mode wants every property required, no others, no `default`, and nothing beside a `$ref`."""
    if "$ref" in schema:
        return {"$ref": schema["$ref"]}
    strict = {keyword: value for keyword, value in schema.items() if keyword != "default"}
    for keyword in strict.keys() & {"properties", "$defs"}:
        strict[keyword] = {name: _strict(each) for name, each in strict[keyword].items()}
    for keyword in strict.keys() & {"anyOf", "prefixItems"}:
        strict[keyword] = [_strict(each) for each in strict[keyword]]
    if "items" in strict:
        strict["items"] = _strict(strict["items"])
    if "properties" in strict:
        strict |= {"required": list(strict["properties"]), "additionalProperties": False}
    return strict
