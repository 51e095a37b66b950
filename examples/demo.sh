#!/bin/sh
# A service that needs a while to stop. Run it under lameduck, and press Ctrl+C:
#
#   cargo run --release -- examples/demo.sh

for job in 1 2 3; do
    (
        trap 'sleep $((job * 2)); echo "job $job is safely done"; exit' TERM
        while :; do sleep 1; done
    ) &
    jobs="${jobs:-} $!"
done

# shellcheck disable=SC2086 # one word for each pid
trap 'kill $jobs; wait; echo "nothing was lost"; exit 0' INT TERM
echo "3 jobs are running. Press Ctrl+C."
wait
