import io

import pytest
from PIL import Image

from benchmarks.classroom import BUDGETS, attend
from tests.driver import serving


@pytest.mark.slow
def test_the_benchmark_s_user_gets_its_own_picture_and_numbers():
    """It checks each answer. It speaks the protocol by hand, so it must keep up with the tab's script."""
    Image.new("RGB", (4000, 3000), (0, 255, 0)).save(photo := io.BytesIO(), "jpeg")
    with serving() as (url, _):
        _, waits = attend(url, 0, photo.getvalue(), pause=0)
    assert len(waits) == len(BUDGETS) + 3
