#!/bin/bash
# Apache Superset 6.1.0 (Python, Flask-AppBuilder), SQLite. OpenAPI 3.0.
# base: /
# exclude: screenshot|thumbnail|/sqllab/execute|/test_connection|/validate_parameters|/oauth2|/slack_channels|/async_event
# Usage: ASSAY_BENCH_CACHE=dir superset.sh install
#        ASSAY_BENCH_CACHE=dir PORT=n superset.sh   (serves from the working folder, and puts header.txt and spec.json there)
set -euo pipefail
header() {
  curl -sf -H 'Content-Type: application/json' -d '{"username": "tester", "password": "Tester-pass-1", "provider": "db"}' \
    "http://127.0.0.1:${PORT:?}/api/v1/security/login" |
    python3 -c 'import json, sys; print("Authorization: Bearer", json.load(sys.stdin)["access_token"])'
}
: "${ASSAY_BENCH_CACHE:?}"
ENV="$ASSAY_BENCH_CACHE/superset-6.1.0"
PINS=(apache-superset==6.1.0 rich==13.9.4 cachetools==6.2.1 flask==2.3.3 flask-appbuilder==5.0.2 flask-caching==2.3.1 flask-limiter==3.12 flask-sqlalchemy==2.5.1 flask-babel==3.1.0 pyjwt==2.10.1 flask-jwt-extended==4.7.1 apispec==6.6.1 marshmallow-sqlalchemy==1.4.0 setuptools==80.10.2)
if [ ! -x "$ENV/bin/superset" ]; then
  if command -v uv >/dev/null; then uv venv -q --clear "$ENV" && uv pip install -q --compile-bytecode -p "$ENV" "${PINS[@]}"
  else python3 -m venv "$ENV" && "$ENV/bin/pip" install -q "${PINS[@]}"; fi
fi
enter() {
  mkdir -p "$1"; cd "$1"
  export HOME="$1" SUPERSET_HOME="$1" SUPERSET_CONFIG_PATH="$1/config.py" PATH="$ENV/bin:$PATH" DO_NOT_TRACK=1 SCARF_ANALYTICS=false
  cat > config.py <<'PY'
import os
from datetime import timedelta
from sqlalchemy.engine import make_url
home = os.environ["SUPERSET_HOME"]
SECRET_KEY = "local-test-only-local-test-only-local-test-only"
SQLALCHEMY_DATABASE_URI = f"sqlite:///{home}/superset.db?check_same_thread=false"
WTF_CSRF_ENABLED = TALISMAN_ENABLED = RATELIMIT_ENABLED = PREVENT_UNSAFE_DB_CONNECTIONS = False
JWT_ACCESS_TOKEN_EXPIRES = timedelta(hours=4)
LOG_LEVEL = "ERROR"
def DB_CONNECTION_MUTATOR(uri, params, *_):  # whatever a request names, only this one file is opened
    return make_url(f"sqlite:///{home}/sample.db"), {}
PY
}
if [ ! -f "$ENV/empty.db" ]; then (  # the migrations are slow, so they run once
  rm -rf "$ENV/first-run"; enter "$ENV/first-run"
  superset db upgrade && superset init
  superset fab create-admin --username tester --password Tester-pass-1 --firstname T --lastname T --email tester@example.test
  python -c 'import sqlite3, sys; sqlite3.connect("superset.db").backup(sqlite3.connect(sys.argv[1]))' "$ENV/empty.db"
) fi
[ "${1:-}" = install ] && exit 0
enter "$PWD"
cp "$ENV/empty.db" superset.db
python -c 'import sqlite3; sqlite3.connect("sample.db").executescript("CREATE TABLE sales (id INTEGER, amount REAL); INSERT INTO sales VALUES (1, 2.5)")'
trap 'kill $(jobs -p) 2>/dev/null' EXIT
gunicorn -b "127.0.0.1:$PORT" --threads 4 --timeout 120 'superset.app:create_app()' &
server=$!
until curl -sf -o /dev/null "http://127.0.0.1:$PORT/health"; do kill -0 $server; sleep 0.5; done
curl -sf -H "$(header)" -o spec.part "http://127.0.0.1:$PORT/api/v1/_openapi"
header > header.txt
mv spec.part spec.json
wait $server
