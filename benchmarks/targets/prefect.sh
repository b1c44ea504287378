#!/bin/bash
# Prefect 3.9.1 server, SQLite, OpenAPI 3.1. Background services (which fire automations and webhooks) are off.
# spec: /api/openapi.json
# base: /api
# exclude: /automations|/templates/validate|/collections/views|/ui/schemas/validate
# Usage: ASSAY_BENCH_CACHE=dir prefect.sh install
#        ASSAY_BENCH_CACHE=dir PORT=n prefect.sh   (serves from the working folder, which must be empty)
set -euo pipefail
: "${ASSAY_BENCH_CACHE:?}"
ENV="$ASSAY_BENCH_CACHE/prefect-3.9.1"
if [ ! -x "$ENV/bin/prefect" ]; then
  if command -v uv >/dev/null; then uv venv -q --clear "$ENV" && uv pip install -q --compile-bytecode -p "$ENV" 'prefect==3.9.1'
  else python3 -m venv "$ENV" && "$ENV/bin/pip" install -q 'prefect==3.9.1'; fi
fi
[ "${1:-}" = install ] && exit 0
STATE=$PWD
export HOME="$STATE" PATH="$ENV/bin:$PATH" DO_NOT_TRACK=1
export PREFECT_HOME="$STATE" PREFECT_SERVER_ANALYTICS_ENABLED=false PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY=false \
  PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS=false PREFECT_SERVER_UI_ENABLED=false
exec prefect server start --host 127.0.0.1 --port "$PORT" --no-services
