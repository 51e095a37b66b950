#!/bin/sh
# Usage: worker.sh GATE [SIGNAL]
# A service with one job in hand. After its stop signal it finishes the job when the file GATE
# appears, so the test decides how long the shutdown takes.
stopping=
trap 'stopping=yes' "${2:-TERM}"
echo ready
until [ -n "$stopping" ]; do sleep 0.05; done
echo stopping
until [ -e "$1" ]; do sleep 0.05; done
echo "job done"
