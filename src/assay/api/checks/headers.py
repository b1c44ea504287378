"""A response has the headers that the spec requires, and each documented one fits its schema."""

from collections.abc import Iterator

from assay.api.http.exchange import Exchange
from assay.api.oracles.faults import Fault, sentence
from assay.api.oracles.response_expectations import HeaderFitsSchema, broken_by_header
from assay.openapi import Response


def header_faults(exchange: Exchange, response: Response) -> Iterator[Fault]:
    # OpenAPI says that a header of this name is ignored: `content` describes it.
    for header in (header for header in response.headers if header.name.lower() != "content-type"):
        if not (keyword := broken_by_header(exchange, header)):
            continue
        breach = "is required but missing" if keyword == "required" else f"breaks its `{keyword}`"
        expect = HeaderFitsSchema(header.name)
        yield Fault(
            "headers_fit_schema",
            # Specs give `date-time` to headers such as Expires, which HTTP writes in its own way.
            "gap" if keyword == "format" or not exchange.ok else "bug",
            f"{header.name.lower()} {keyword}",
            f"The header {header.name} {breach}",
            sentence(expect.check(exchange).reason),
            exchange,
            header.node,
            expect=expect,
            severity="low",
        )
