"""The whole `geomviz audit` command against pycocotools merely loading the same file.

`python -m benchmarks.audit 860000 8600000` prints the command's time and memory at other sizes.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.label_sets import BOXES_PER_IMAGE
from benchmarks.row import Row

_CHUNK = 20_000
_PEER = "import sys; from pycocotools.coco import COCO; c = COCO(sys.argv[1]); print(f'{len(c.anns):,}')"
# A process starts with its parent's peak memory on record, so a small one in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def audit(boxes: int = 220_000, repeats: int = 5) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        write_coco(path := Path(folder, "instances.json"), boxes)
        commands = (audit_command(path), ["-c", _PEER, str(path)])
        runs = [[measured(command, boxes) for command in commands] for _ in range(repeats)]
    (ours, our_memory), (theirs, their_memory) = np.median(runs, axis=0).tolist()
    detail = f"{ours:.2f} s and {our_memory:.0f} MB; pycocotools {theirs:.2f} s and {their_memory:.0f} MB"
    if our_memory > their_memory / 2:
        raise AssertionError(f"The audit takes more than half the memory: {detail}")
    return Row("audit", theirs / ours, 5, 7, detail)


def write_coco(path: Path, boxes: int) -> None:
    """Seeded instances shaped like COCO's: its range of sizes, 80 classes, and 24 points to a polygon."""
    random, images = np.random.default_rng(0), round(boxes / BOXES_PER_IMAGE)
    sizes = random.permuted(
        np.column_stack([np.full(images, 640), random.integers(300, 641, images)]), axis=1
    )
    catalogue = {
        "images": [
            {"id": n, "file_name": f"{n:012}.jpg", "width": width, "height": height}
            for n, (width, height) in enumerate(sizes.tolist())
        ],
        "categories": [{"id": n, "name": f"class {n}"} for n in range(1, 81)],
    }
    with path.open("wb") as stream:
        stream.write(msgspec.json.encode(catalogue)[:-1] + b',"annotations":[')
        for start in range(0, boxes, _CHUNK):
            chunk = _annotations(random, sizes, range(start, min(start + _CHUNK, boxes)))
            stream.write(b"," * (start > 0) + msgspec.json.encode(chunk)[1:-1])
        stream.write(b"]}")


def _annotations(random: np.random.Generator, sizes: np.ndarray, ids: range) -> list[dict[str, object]]:
    owners = random.integers(len(sizes), size=len(ids))
    extents = (
        random.uniform(0.05, 0.9, (len(ids), 1)) ** 2 * random.uniform(0.5, 1, (len(ids), 2)) * sizes[owners]
    )
    corners = random.random((len(ids), 2)) * (sizes[owners] - extents) * 1.005
    polygons = (corners[:, None] + random.random((len(ids), 24, 2)) * extents[:, None]).reshape(len(ids), -1)
    bboxes, classes = np.hstack([corners, extents]).round(2), random.integers(1, 81, len(ids))
    rows = zip(
        ids, owners.tolist(), classes.tolist(), bboxes.tolist(), polygons.round(2).tolist(), strict=True
    )
    return [
        {"segmentation": [polygon], "area": bbox[2] * bbox[3], "iscrowd": 0}
        | {"image_id": image, "bbox": bbox, "category_id": category, "id": n}
        for n, image, category, bbox, polygon in rows
    ]


def audit_command(path: Path) -> list[str]:
    return ["-m", "geomviz", "audit", str(path), "--model", "llava-next"]


def measured(arguments: list[str], boxes: int) -> tuple[float, float]:
    """Seconds and peak megabytes of a Python process, which must print the right number of boxes."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, check=True)
    *printed, seconds, peak = done.stdout.split()
    if f"{boxes:,}".encode() not in printed:
        raise AssertionError(f"{arguments[:2]} did not count {boxes:,} boxes")
    return float(seconds), int(peak) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


if __name__ == "__main__":
    for size in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            write_coco(file := Path(scratch, "instances.json"), size)
            taken, megabytes = measured(audit_command(file), size)
            print(
                f"{size:,} boxes in {file.stat().st_size / 1e6:,.0f} MB: {taken:.2f} s, {megabytes:,.0f} MB"
            )
