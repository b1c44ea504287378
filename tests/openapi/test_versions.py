import pytest

from assay.openapi import load

SWAGGER = """
swagger: "2.0"
basePath: /v1/
produces: [application/json]
security: [{key: []}]
securityDefinitions:
  key: {type: apiKey, in: query, name: api_key}
  basic: {type: basic}
  oauth: {type: oauth2, flow: application, tokenUrl: /token}
paths:
  /pets/{id}:
    parameters: [{name: id, in: path, type: string}]
    put:
      parameters:
        - {name: id, in: path, type: integer}
        - {name: tags, in: query, type: array, items: {type: string}, collectionFormat: multi}
        - {name: ids, in: query, type: array, items: {type: integer}, collectionFormat: pipes}
        - {name: fields, in: query, type: array, items: {type: string}, required: true}
        - {name: pet, in: body, required: true, schema: {$ref: "#/definitions/Pet"}}
      responses: {200: {schema: {$ref: "#/definitions/Pet"}}}
    post:
      security: []
      parameters:
        - {name: photo, in: formData, type: file, required: true}
        - {name: note, in: formData, type: string}
      responses: {204: {description: Saved}}
definitions:
  Pet: {required: [name], properties: {name: {type: string}, age: {type: integer, x-nullable: true}}}
"""
OPENAPI = """
openapi: VERSION
servers: [{url: "https://example.com/v1"}]
security: [{key: []}]
paths:
  /pets/{id}:
    parameters: [{name: id, in: path, schema: {type: string}}]
    put:
      parameters:
        - {name: id, in: path, schema: {type: integer}}
        - {name: tags, in: query, schema: {type: array, items: {type: string}}}
        - {name: ids, in: query, schema: {type: array, items: {type: integer}}, style: pipeDelimited}
        - {name: fields, in: query, schema: {type: array, items: {type: string}}, required: true,
           explode: false}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}
      responses: {200: {content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}}}
    post:
      security: []
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              required: [photo]
              properties: {photo: {type: string, format: binary}, note: {type: string}}
      responses: {204: {description: Saved}}
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: api_key}
    basic: {type: http, scheme: Basic}
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}
  schemas:
    Pet: {required: [name], properties: {name: {type: string}, age: AGE}}
"""


def shape(schema):
    if schema is None:
        return None
    fields = {name: shape(field) for name, field in schema.properties.items()}
    named = schema.name, schema.type, schema.format, schema.nullable
    return named, schema.required, fields, shape(schema.items)


def meaning(operation):
    return (
        (operation.label, operation.security, operation.body_required),
        [(p.name, p.location, p.required, p.style, p.explode, shape(p.schema)) for p in operation.parameters],
        [(media.type, shape(media.schema)) for media in operation.bodies],
        {status: [(m.type, shape(m.schema)) for m in r.content] for status, r in operation.responses.items()},
    )


@pytest.mark.parametrize(
    ("version", "age"),
    [
        ("3.0.3", "{type: integer, nullable: true}"),
        ("3.1.0", "{type: [integer, 'null']}"),
        ("3.1.0", "{type: [integer, null]}"),
        ("3.1.0", "{anyOf: [{type: integer}, {type: null}]}"),
        ("3.2.0", "{anyOf: [{type: integer}, {type: 'null'}]}"),
    ],
)
def test_every_version_gives_the_same_model(write, version, age):
    old = load(write("old.yaml", SWAGGER))
    new = load(write("new.yaml", OPENAPI.replace("VERSION", version).replace("AGE", age)))
    assert [meaning(operation) for operation in old.operations] == [meaning(o) for o in new.operations]
    assert [vars(s) for s in old.security_schemes.values()] == [
        vars(s) for s in new.security_schemes.values()
    ]
    assert old.base_path == new.base_path == "/v1"


def test_an_operation_overrides_its_path_and_the_root(write):
    put, post = load(write("spec.yaml", SWAGGER)).operations
    assert (put.parameters[0].schema.type, post.parameters[0].schema.type) == ("integer", "string")
    assert (put.secured, post.secured) == (True, False)


def test_the_methods_and_query_string_of_3_2(write):
    text = """
    openapi: 3.2.0
    paths:
      /pets:
        query: {requestBody: {content: {application/json: {schema: {type: object}}}}}
        additionalOperations:
          COPY:
            parameters:
              - name: filter
                in: querystring
                content:
                  application/x-www-form-urlencoded: {schema: {properties: {age: {type: integer}}}}
    """
    query, copy = load(write("spec.yaml", text)).operations
    (parameter,) = copy.parameters
    assert (query.label, query.body_schema.type, copy.label) == ("QUERY /pets", "object", "COPY /pets")
    assert (parameter.location, parameter.media_type) == ("querystring", "application/x-www-form-urlencoded")
    assert parameter.schema.properties["age"].type == "integer"


def test_the_most_specific_response_and_media_type_win(write):
    responses = {"200": {"content": {"*/*": {}, "text/*": {}, "text/csv": {}}}, "2xx": {}, "Default": {}}
    paths = {"/a": {"get": {"responses": responses}}}
    (operation,) = load(write("spec.json", {"openapi": "3.0.0", "paths": paths})).operations
    assert [operation.response_for(status).status for status in (200, 201, 404)] == ["200", "2XX", "default"]
    found = [operation.responses["200"].media_for(t).type for t in ("Text/CSV; a=b", "text/xml", "image/png")]
    assert found == ["text/csv", "text/*", "*/*"]


def test_letter_case_is_forgiven(write):
    text = "openapi: 3.0\npaths: {/a: {GET: {parameters: [{name: n, in: Query, schema: {type: Integer}}]}}}"
    (operation,) = load(write("SPEC.YML", text)).operations
    (parameter,) = operation.parameters
    assert (operation.label, parameter.location, parameter.schema.type) == ("GET /a", "query", "integer")
