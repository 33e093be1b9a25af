"""Small data sets, for the tests of reading and auditing them."""

import io
import json

from PIL import Image

from geomviz.core.files import File

CENTRED = "1 0.5 0.5 0.5 0.5\n"


def jpeg(width, height, orientation=1):
    exif, stream = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    Image.new("RGB", (width, height)).save(stream, "jpeg", exif=exif)
    return stream.getvalue()


def voc(name, width, height):
    corners = "<xmin>0</xmin><ymin>0</ymin><xmax>10</xmax><ymax>20</ymax>"
    return (
        f"<annotation><filename>{name}</filename><size><width>{width}</width><height>{height}</height></size>"
        f"<object><name>cup</name><bndbox>{corners}</bndbox></object></annotation>"
    )


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def written(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(as_bytes(content))
    return root


def as_files(files):
    return [File(name, as_bytes(content)) for name, content in files.items()]


def coco(*images, label="cup"):
    """Each image is 40x20, with the box 1, 2, 4, 6."""
    return json.dumps(
        {
            "images": [{"id": n, "file_name": f, "width": 40, "height": 20} for n, f in enumerate(images)],
            "annotations": [
                {"id": n, "image_id": n, "category_id": 1, "bbox": [1, 2, 3, 4]} for n in range(len(images))
            ],
            "categories": [{"id": 1, "name": label}],
        }
    )


def contents(dataset):
    read = dataset.annotations
    return {
        name: [(label, *xyxy) for label, xyxy in zip(boxes.labels, boxes.xyxy.tolist(), strict=True)]
        for name, boxes in ((name, read.boxes_of(n)) for n, name in enumerate(read.image_names))
    }


def said(dataset):
    return " ".join(finding.text for finding in dataset.annotations.findings)
