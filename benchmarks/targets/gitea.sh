#!/bin/bash
# Gitea 1.25.5, SQLite, Swagger 2.0.
# spec: /swagger.v1.json
# base: /api/v1
# login: tester:Tester-pass-1
# exclude: migrate|mirror|/hooks|/admin/cron/|/activitypub/|/dispatches|/rerun|/merge-upstream
# Usage: ASSAY_BENCH_CACHE=dir gitea.sh install
#        ASSAY_BENCH_CACHE=dir PORT=n gitea.sh   (serves from the working folder, which must be empty)
set -euo pipefail
: "${ASSAY_BENCH_CACHE:?}"
ENV="$ASSAY_BENCH_CACHE/gitea-1.25.5"
[ -x "$ENV/bin/gitea" ] || micromamba create -y -q -p "$ENV" -c conda-forge gitea=1.25.5
[ "${1:-}" = install ] && exit 0
STATE=$PWD
export HOME="$STATE" PATH="$ENV/bin:$PATH" DO_NOT_TRACK=1
cat > app.ini <<INI
RUN_USER = $(id -un)
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = $STATE
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $PORT
ROOT_URL = http://127.0.0.1:$PORT/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = $STATE/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
DISABLE_GIT_HOOKS = true
PASSWORD_CHECK_PWN = false
; cheap hash, so that basic auth does not dominate the run
PASSWORD_HASH_ALGO = pbkdf2\$1000\$50
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[federation]
ENABLED = false
[mailer]
ENABLED = false
[openid]
ENABLE_OPENID_SIGNIN = false
ENABLE_OPENID_SIGNUP = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
INI
gitea -c "$STATE/app.ini" migrate
gitea -c "$STATE/app.ini" admin user create --admin --username tester --password Tester-pass-1 --email tester@example.test --must-change-password=false
exec gitea -c "$STATE/app.ini" web
