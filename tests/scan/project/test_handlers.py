from pathlib import Path

import pytest

from assay import demo
from assay.scan import Options, scan

FRAMEWORKS = Path(__file__).parents[1] / "cases" / "frameworks"
ROUTES = {
    "flask_shop": """
        GET /api/items/{item_id} Item.get
        PUT /api/items/{item_id} Item.put
        GET /hello/{name}/{times} hello
        GET /pages pages
        GET /profile/{name} Profile.get
        GET /shop/orders/latest latest
        GET,DELETE /shop/orders/{code} order
        POST /users users""",
    "django_site": """
        POST /notes/api/tags/ TagViewSet.create
        POST /notes/api/tags/evaluate/ TagViewSet.evaluate
        GET /notes/api/tags/{pk}/ TagViewSet.retrieve
        GET /notes/files/{name} Download.get
        * /notes/year/{year}/{rest} archive
        GET /notes/{number}/{title}/ show""",
    "fastapi_app.py": """
        POST /files/{name} files
        GET /page page
        GET /shell shell
        GET /v1/tools/items/{name} items
        POST /v1/tools/probe probe""",
    "aiohttp_app.py": """
        GET /admin/download download
        POST /login Login.post
        POST /proxy proxy
        GET /users/{name} user""",
    "tornado_app.py": """
        GET /search/{}/{} Search.get
        POST /search/{}/{} Search.post""",
}


def report_of(path):
    return scan([path], Options(fixes=False, cache=False))


def listed(report):
    return [
        f"{','.join(methods) or '*'} {pattern} {function.name}"
        for methods, pattern, function in report.handlers
    ]


@pytest.mark.parametrize("project", ROUTES)
def test_routes_have_their_methods_and_prefixes(project):
    assert listed(report_of(FRAMEWORKS / project)) == [
        line.strip() for line in ROUTES[project].strip().splitlines()
    ]


def test_starlette_mounts_and_an_application_factory(tmp_path):
    (tmp_path / "a.py").write_text(
        "from starlette.routing import Mount, Route\n"
        "async def user(request): ...\n"
        "routes = [Mount('/users', routes=[Route('/{id:int}', user, methods=['PUT'])])]\n"
    )
    (tmp_path / "views.py").write_text(
        "import flask\nbp = flask.Blueprint('b', 'b', url_prefix='/own')\n@bp.post('/x')\ndef x(): ...\n"
    )
    (tmp_path / "b.py").write_text(
        "import flask\ndef create():\n    app = flask.Flask('a')\n    from views import bp\n"
        "    app.register_blueprint(bp)\n    @app.route('/ping')\n    def ping(): ...\n"
    )
    assert listed(report_of(tmp_path)) == ["POST /own/x x", "GET /ping create.ping", "PUT /users/{id} user"]


def test_a_finding_names_the_handler_that_leads_to_it_even_when_a_helper_reads_the_request():
    report = report_of(FRAMEWORKS / "flask_shop")
    patterns = {handler.function: handler.pattern for handler in report.handlers}
    reached = [
        [patterns[function] for function in finding.entered_from if function in patterns]
        for finding in report.findings
        if finding.path.name == "storage.py"
    ]
    assert reached == [["/shop/orders/{code}"], ["/shop/orders/latest"]]


def test_functions_are_found_by_operation_id():
    report = report_of(FRAMEWORKS / "connexion_api")
    (function,) = report.functions("api.hosts.look_up")
    assert function == ("look_up", FRAMEWORKS / "connexion_api/api/hosts.py", 4, 5)
    assert report.functions("look_up") == report.functions("lookUp") == [function]
    assert report.functions("other.look_up") == report.functions("up") == []


def test_the_demo_shop_has_one_finding_in_the_handler_of_its_search(tmp_path):
    demo.copy(tmp_path)
    report = scan([tmp_path], Options(cache=False))
    (finding,) = report.findings
    (handler,) = [handler for handler in report.handlers if handler.function in finding.entered_from]
    assert (finding.cwe, handler.methods, handler.pattern) == (89, ("GET",), "/products")
    assert report.functions("listProducts") == [handler.function]
    assert finding.fix.description == "Bind the value with `?`."
