#!/bin/bash
# HashiCorp Vault 1.21.4 (Go), dev mode in memory, with KV v2, transit, userpass and AppRole. OpenAPI 3.0.
# base: /v1
# exclude: /sys/(plugins|audit|raw|pprof|monitor|storage|replication|host-info)|/mfa/method/(duo|okta|pingid)
# Usage: ASSAY_BENCH_CACHE=dir vault.sh install
#        ASSAY_BENCH_CACHE=dir PORT=n vault.sh   (serves from the working folder, and puts header.txt and spec.json there)
# POST /sys/seal and POST /sys/quotas/rate-limit/{name} are in scope on purpose: each disables the server for the rest of a run.
set -euo pipefail
: "${ASSAY_BENCH_CACHE:?}"
ENV="$ASSAY_BENCH_CACHE/vault-1.21.4"
[ -x "$ENV/bin/vault" ] || micromamba create -y -q -p "$ENV" -c conda-forge vault=1.21.4
[ "${1:-}" = install ] && exit 0
STATE=$PWD
export HOME="$STATE" PATH="$ENV/bin:$PATH" DO_NOT_TRACK=1 CHECKPOINT_DISABLE=1
export VAULT_ADDR="http://127.0.0.1:$PORT" VAULT_TOKEN=tester-root-token-1
trap 'kill $(jobs -p) 2>/dev/null' EXIT
vault server -dev -dev-no-store-token -dev-root-token-id="$VAULT_TOKEN" -dev-listen-address="127.0.0.1:$PORT" -log-level=error &
server=$!
get() { curl -sf -H "X-Vault-Token: $VAULT_TOKEN" "$VAULT_ADDR/v1/$1" "${@:2}"; }
until get secret/config -o /dev/null; do kill -0 $server; sleep 0.3; done
get sys/mounts/transit -d '{"type": "transit"}'
get sys/auth/userpass -d '{"type": "userpass"}'
get sys/auth/approle -d '{"type": "approle"}'
# The spec describes what is mounted, and only to a token that may see it.
get sys/internal/specs/openapi -o spec.part
echo "X-Vault-Token: tester-root-token-1" > header.txt
mv spec.part spec.json
wait $server
