#!/bin/bash
# Kinto 26.5.0, in-memory storage, Swagger 2.0.
# spec: /v1/__api__
# base: /v1
# login: tester:Tester-pass-1
# exclude: ^$
# Usage: ASSAY_BENCH_CACHE=dir kinto.sh install
#        ASSAY_BENCH_CACHE=dir PORT=n kinto.sh   (serves from the working folder, which must be empty)
set -euo pipefail
: "${ASSAY_BENCH_CACHE:?}"
ENV="$ASSAY_BENCH_CACHE/kinto-26.5.0"
if [ ! -x "$ENV/bin/kinto" ]; then
  if command -v uv >/dev/null; then uv venv -q --clear "$ENV" && uv pip install -q --compile-bytecode -p "$ENV" 'kinto==26.5.0'
  else python3 -m venv "$ENV" && "$ENV/bin/pip" install -q 'kinto==26.5.0'; fi
fi
[ "${1:-}" = install ] && exit 0
STATE=$PWD
export HOME="$STATE" PATH="$ENV/bin:$PATH" DO_NOT_TRACK=1
cat > kinto.ini <<INI
[app:main]
use = egg:kinto
kinto.storage_backend = kinto.core.storage.memory
kinto.cache_backend = kinto.core.cache.memory
kinto.permission_backend = kinto.core.permission.memory
kinto.includes = kinto.plugins.accounts
                 kinto.plugins.history
kinto.userid_hmac_secret = local-test-only
kinto.experimental_permissions_endpoint = true
multiauth.policies = account
multiauth.policy.account.use = kinto.plugins.accounts.AccountsPolicy
kinto.account_create_principals = system.Everyone
kinto.account_write_principals = account:tester
kinto.bucket_create_principals = system.Authenticated
INI
exec python - <<'PY'
import os, waitress
from paste.deploy import loadapp
from webob import Request
app = loadapp("config:" + os.path.abspath("kinto.ini"))
Request.blank("/v1/accounts/tester", method="PUT", body=b'{"data": {"password": "Tester-pass-1"}}',
              content_type="application/json").get_response(app)
waitress.serve(app, host="127.0.0.1", port=int(os.environ["PORT"]))
PY
