"""A dashboard and what it stands on in Superset, and its database less the request log."""

from typing import Any

from benchmarks.seeds.client import Client, Entries, Logins, stored


def fill(client: Client) -> Logins:
    def post(path: str, **body: Any) -> Any:
        return client.write("POST", f"/api/v1/{path}/", body).get("id")

    database = post("database", database_name="warehouse", sqlalchemy_uri="sqlite://")
    table = post("dataset", database=database, table_name="sales", schema="main")
    board = post("dashboard", dashboard_title="Revenue", slug="revenue", published=True)
    source = {"datasource_id": table, "datasource_type": "table"}
    chart = post("chart", slice_name="Sales", viz_type="table", dashboards=[board], params="{}", **source)
    post(f"chart/{chart}/favorites")
    layer = post("annotation_layer", name="Releases", descr="x")
    span = {"start_dttm": "2026-01-01T00:00:00", "end_dttm": "2026-01-02T00:00:00"}
    post(f"annotation_layer/{layer}/annotation", short_descr="v1 launch", **span)
    post("css_template", template_name="Brand", css="a{}")
    post("saved_query", db_id=database, label="top", sql="select 1", schema="main")
    post("security/roles", name="Analysts")
    return [("/api/v1/dashboard/", {})]


def snapshot(client: Client) -> Entries:
    return stored(client.state / "superset.db", ignored=["logs"])
