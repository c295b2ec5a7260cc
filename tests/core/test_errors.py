"""How errors are worded."""

import errno

import pytest

from asprl.errors import cause_of


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (OSError(errno.ENOSPC, "No space left on device", "run"), "No space left on device"),
        (OSError("AF_UNIX path too long"), "AF_UNIX path too long"),
        (OSError(None, None), "OSError"),
        (TimeoutError(), "TimeoutError"),
    ],
)
def test_every_error_of_the_system_has_a_cause(error, cause):
    assert cause_of(error) == cause
