#!/bin/sh
# A service that needs 4 s to finish its job. Run it under lameduck, and press Ctrl+C:
#
#   cargo run --release -- examples/demo.sh

finish() {
    echo "finishing the job in hand"
    sleep 4
    echo "job done, nothing lost"
    exit 0
}

trap finish INT TERM
echo "working; press Ctrl+C"
while :; do sleep 1; done
