"""A flow with a deployment and runs, and one or more of most other things that Prefect stores."""

from typing import Any

from benchmarks.seeds.client import Client, Entries, Logins, entries

KINDS = """flows flow_runs task_runs deployments work_pools work_queues variables artifacts concurrency_limits
v2/concurrency_limits block_types block_schemas block_documents saved_searches logs"""
# The server works these out from the clock.
IGNORED = ("estimated_run_time", "estimated_start_time_delta")
PAGE = 200


def fill(client: Client) -> Logins:
    def post(kind: str, **body: object) -> Any:
        return client.write("POST", f"/{kind}/", body)["id"]

    for name in ("1", "test"):
        flow = post("flows", name=name, tags=["keep"])
        post("work_pools", name=name, type="process")
        post("work_queues", name=name)
        schedule = {"schedule": {"cron": "0 0 1 1 *"}, "active": False}
        deployment = post("deployments", name=name, flow_id=flow, work_pool_name=name, schedules=[schedule])
        run = post("flow_runs", name=name, flow_id=flow, deployment_id=deployment)
        post("task_runs", flow_run_id=run, task_key=name, dynamic_key="0")
        post("variables", name=name, value="keep")
        post("artifacts", key=name, type="markdown", data="Keep me", flow_run_id=run)
        post("concurrency_limits", tag=name, concurrency_limit=3)
        post("v2/concurrency_limits", name=name, limit=3)
        block_type = post("block_types", name=name, slug=name)
        schema = post("block_schemas", block_type_id=block_type, fields={"title": name})
        post("block_documents", name=name, block_type_id=block_type, block_schema_id=schema, data={"a": 1})
        client.write("PUT", "/saved_searches/", {"name": name})
    return []


def snapshot(client: Client) -> Entries:
    for kind in KINDS.split():
        offset = 0
        while True:
            found = client.read(f"/{kind}/filter", "POST", {"offset": offset, "limit": PAGE}) or []
            yield from entries(f"/{kind}", found, IGNORED)
            if len(found) < PAGE:
                break
            offset += PAGE
