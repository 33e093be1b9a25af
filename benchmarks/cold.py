"""One question about a size, from the start of the process, against the same answer from transformers."""

import re
import subprocess
import sys

from benchmarks.row import Row, median_seconds

OURS = "from geomviz.__main__ import main; main()"
QUESTION = ("crops", "1280x720", "--model", "qwen2.5-vl")
THEIRS = """
from transformers import Qwen2VLImageProcessorPil
processor = Qwen2VLImageProcessorPil(min_pixels=3136, max_pixels=12845056)
print(processor.get_number_of_image_patches(720, 1280, {}) // 4)
"""


def _printed(*arguments: str) -> str:
    return subprocess.run(
        [sys.executable, "-c", *arguments], capture_output=True, text=True, check=True
    ).stdout


def cold() -> Row:
    if _printed(THEIRS).strip() not in re.findall(r"\d+", _printed(OURS, *QUESTION).replace(",", "")):
        raise AssertionError("The token counts differ.")
    ours, theirs = median_seconds(lambda: _printed(OURS, *QUESTION), lambda: _printed(THEIRS), repeats=5)
    return Row("cold", theirs / ours, 12, 20, f"{ours * 1e3:.0f} ms against {theirs:.1f} s")
