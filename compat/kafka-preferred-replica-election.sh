#!/bin/sh
# Stands in for Kafka's script of this name; see docs/reference/drop-ins.md. $ZKADMIN names a build other than build/.
checkout=$(dirname "$(readlink -f "$0")")/..
for program in "${ZKADMIN:+$ZKADMIN-compat}" "$checkout/build/zkadmin-compat"; do
    [ -x "$program" ] && exec "$program" kafka-preferred-replica-election "$@"
done
echo "$0: zkadmin is not built; run make in $checkout, or link to this script rather than copy it" >&2
exit 1
