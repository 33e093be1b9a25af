"""Small files of every kind, as a user would hand them over."""

import io
import json
from pathlib import Path

import numpy as np
from PIL import Image

from geomviz.core.files import File
from geomviz.formats.dumps import npy_file
from geomviz.workspace.intake import received
from geomviz.workspace.state import Workspace

SAMPLES = Path(__file__).parents[1] / "assets" / "samples"


def sample(name):
    return File.read(SAMPLES / name)


def photo(name, size=(64, 48)):
    stream = io.BytesIO()
    Image.new("RGB", size, "teal").save(stream, "png")
    return File(name, stream.getvalue())


def text(name, content):
    return File(name, (content if isinstance(content, str) else json.dumps(content)).encode())


def yolo_folder(root, label, images=2):
    files = [text(f"{root}/classes.txt", label)]
    for n in range(images):
        files += [photo(f"{root}/images/{n}.png"), text(f"{root}/labels/{n}.txt", "0 0.5 0.5 0.5 0.5")]
    return files


def config(size):
    return text("preprocessor_config.json", {"image_processor_type": "ViTImageProcessor", "size": size})


def drop(workspace, *files, to=""):
    return received(workspace or Workspace(), files, to)[0]


PHOTO = photo("mine.png")
LABELS = text("mine.txt", "0 0.5 0.5 0.5 0.5\n1 0.25 0.25 0.25 0.25")
NAMES = text("classes.txt", "kettle\nmug\n")
COCO = text(
    "instances.json",
    {
        "images": [
            {"id": 1, "file_name": "a.png", "width": 64, "height": 48},
            {"id": 2, "file_name": "b.png", "width": 64, "height": 48},
        ],
        "categories": [{"id": 7, "name": "owl"}],
        "annotations": [
            {"id": 1, "image_id": 1, "category_id": 7, "bbox": [1, 2, 10, 20]},
            {"id": 2, "image_id": 2, "category_id": 7, "bbox": [5, 5, 20, 20]},
            {"id": 3, "image_id": 2, "category_id": 7, "bbox": [30, 5, 20, 20]},
        ],
    },
)
RESULTS = text("results.json", [{"image_id": 1, "category_id": 7, "bbox": [1, 2, 3, 4], "score": 0.5}])
BROKEN = text("bad.csv", "x1,y1,x2,y2\n1,2,oops,4")
DUMP = npy_file("input.npy", np.arange(48, dtype=np.uint8).reshape(1, 3, 4, 4))
