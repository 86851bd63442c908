import numpy as np
import pytest

from realtime.hearing.frames import FrameLog


def test_a_log_can_be_added_to_but_not_written_through():
    log = FrameLog(2, skip=1)
    log.extend(np.ones((3, 2)))
    with pytest.raises(ValueError, match="read-only"):
        log.rows[:1] = 0
    log.extend(np.full((5000, 2), 2))
    assert log.rows[:, 0].tolist() == [1] * 2 + [2] * 5000
