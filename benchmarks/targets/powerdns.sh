#!/bin/bash
# PowerDNS Authoritative 4.7.3 (C++), Debian 12's build unpacked into the cache, SQLite. Swagger 2.0.
# base: /api/v1
# exclude: /notify|/axfr-retrieve
# Usage: ASSAY_BENCH_CACHE=dir powerdns.sh install
#        ASSAY_BENCH_CACHE=dir PORT=n powerdns.sh   (serves from the working folder, and puts header.txt and spec.json there)
set -euo pipefail
: "${ASSAY_BENCH_CACHE:?}"
ENV="$ASSAY_BENCH_CACHE/pdns-4.7.3"
if [ ! -x "$ENV/usr/sbin/pdns_server" ]; then  # unpacked, not installed, so that no system service starts
  mkdir -p "$ENV"; cd "$ENV"; apt-get update -qq
  apt-get download -qq pdns-server=4.7.3-2 pdns-backend-sqlite3=4.7.3-2 libluajit-5.1-2 libboost-program-options1.74.0 libsodium23
  for deb in *.deb; do dpkg -x "$deb" .; done
fi
[ "${1:-}" = install ] && exit 0
STATE=$PWD
LIB=$(echo "$ENV"/usr/lib/*-linux-gnu)
python3 -c 'import sqlite3, sys; sqlite3.connect("pdns.db").executescript(open(sys.argv[1]).read())' \
  "$ENV/usr/share/pdns-backend-sqlite3/schema/schema.sqlite3.sql"
cat > pdns.conf <<CONF
module-dir=$LIB/pdns
launch=gsqlite3
gsqlite3-database=$STATE/pdns.db
gsqlite3-dnssec=yes
socket-dir=$STATE
local-address=127.0.0.1
local-port=2$PORT
api=yes
api-key=tester-api-key-1
webserver=yes
webserver-address=127.0.0.1
webserver-port=$PORT
security-poll-suffix=
disable-syslog=yes
CONF
trap 'kill $(jobs -p) 2>/dev/null' EXIT
LD_LIBRARY_PATH="$LIB" "$ENV/usr/sbin/pdns_server" --config-dir="$STATE" &
server=$!
until curl -sf -H 'X-API-Key: tester-api-key-1' -H 'Accept: application/json' -o spec.part "http://127.0.0.1:$PORT/api/docs"
do kill -0 $server; sleep 0.3; done
echo "X-API-Key: tester-api-key-1" > header.txt
mv spec.part spec.json
wait $server
