"""A quick share of the races. `measure/run races` plays 500."""

import pytest

from support.races import Race


@pytest.mark.parametrize("seed", range(25))
def test_racing_commands_end_with_the_service_that_they_claim(processes, seed):
    Race(processes, seed).play()
