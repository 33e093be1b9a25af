"""The data set of `label_sets` in every format that can hold many images."""

import json
import math
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import label_sets
from benchmarks.label_sets import CLASSES, Labelled, labelled
from geomviz.core.limits import MAX_ZIP_MEMBERS


class LabelSet(NamedTuple):
    write: Callable[[Path, int], Path]
    read: str = ""
    """What `--read` must say of it."""
    most_images: int = sys.maxsize


def _boxes(image: Labelled) -> Iterator[tuple[Any, ...]]:
    """The class's name, corners, width and height."""
    return (
        (CLASSES[c].replace(" ", "_"), x1, y1, x2, y2, x2 - x1, y2 - y1) for c, x1, y1, x2, y2 in image.boxes
    )


def _file(
    name: str, part: Callable[[Labelled], Iterable[str]], start: str = "", gap: str = "\n", end: str = "\n"
) -> Callable[[Path, int], Path]:
    def write(folder: Path, images: int) -> Path:
        with (path := folder / name).open("w") as stream:
            parts = (text for image in labelled(images) for text in part(image))
            stream.write(start + next(parts))
            stream.writelines(gap + text for text in parts)
            stream.write(end)
        return path

    return write


def _lines(records: Callable[[Labelled], Iterable[Any]]) -> Callable[[Path, int], Path]:
    return _file("boxes.jsonl", lambda image: map(json.dumps, records(image)))


def _list(
    records: Callable[[Labelled], Iterable[Any]], start: str = "[", end: str = "]"
) -> Callable[[Path, int], Path]:
    return _file("boxes.json", lambda image: map(json.dumps, records(image)), start, ", ", end)


def _members(
    member: Callable[[Labelled], Any], start: str = "{", end: str = "}"
) -> Callable[[Path, int], Path]:
    return _file(
        "boxes.json", lambda image: [f'"{image.name}": {json.dumps(member(image))}'], start, ", ", end
    )


def _folder(suffix: str, text: Callable[[Labelled], str]) -> Callable[[Path, int], Path]:
    def write(folder: Path, images: int) -> Path:
        for image in labelled(images):
            (folder / image.name).with_suffix(suffix).write_text(text(image))
        return folder

    return write


def _zipped(write: Callable[[Path, int], Path]) -> Callable[[Path, int], Path]:
    def write_zip(folder: Path, images: int) -> Path:
        files = sorted(write(folder, images).iterdir())
        with zipfile.ZipFile(path := folder / "labels.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for file in files:
                archive.write(file, file.name)
        return path

    return write_zip


def _rows(pattern: str) -> Callable[[Labelled], Iterator[str]]:
    """The pattern takes the items of `_boxes` by place, and `name`, `frame` and `n`."""
    return lambda image: (
        pattern.format(*box, name=image.name, frame=int(image.name[:-4]) + 1, n=n)
        for n, box in enumerate(_boxes(image), 1)
    )


def _dlib(image: Labelled) -> list[str]:
    box = "    <box top='{2}' left='{1}' width='{5}' height='{6}'>\n      <label>{0}</label>\n    </box>\n"
    return [f"  <image file='{image.name}'>\n{''.join(_rows(box)(image))}  </image>"]


def _own_keys(image: Labelled) -> list[dict[str, Any]]:
    return [{"photo": image.name, "kind": box[0], "area": box[1:5]} for box in _boxes(image)]


def _labelme(image: Labelled) -> str:
    shapes = [
        {
            "label": label,
            "points": [[x1, y1], [x2, y2]],
            "group_id": None,
            "shape_type": "rectangle",
            "flags": {},
        }
        for label, x1, y1, x2, y2, *_ in _boxes(image)
    ]
    about = {
        "imagePath": image.name,
        "imageData": None,
        "imageHeight": image.height,
        "imageWidth": image.width,
    }
    return json.dumps({"version": "5.4.1", "flags": {}, "shapes": shapes} | about, indent=2)


def _around(x1: float, y1: float, x2: float, y2: float) -> list[dict[str, float]]:
    return [{"x": x, "y": y} for x, y in ((x1, y1), (x2, y1), (x2, y2), (x1, y2))]


def _vott(image: Labelled) -> dict[str, Any]:
    regions = [
        {"id": f"{n:09}", "type": "RECTANGLE", "tags": [label]}
        | {"boundingBox": {"height": h, "width": w, "left": x1, "top": y1}, "points": _around(x1, y1, x2, y2)}
        for n, (label, x1, y1, x2, y2, w, h) in enumerate(_boxes(image))
    ]
    asset = {"name": image.name, "size": {"width": image.width, "height": image.height}, "state": 2}
    return {"asset": asset, "regions": regions, "version": "2.2.0"}


def _vott_frame(image: Labelled) -> list[dict[str, Any]]:
    canvas = {"width": image.width, "height": image.height, "type": "Rectangle"}
    return [
        dict(zip(("x1", "y1", "x2", "y2"), box[1:5], strict=True), **canvas, tags=box[:1])
        for box in _boxes(image)
    ]


def _aws(image: Labelled) -> dict[str, Any]:
    sides = (image.width, image.height) * 2
    boxes = (
        (
            label,
            {
                key: n / side
                for key, n, side in zip(("Left", "Top", "Width", "Height"), (x, y, w, h), sides, strict=True)
            },
        )
        for label, x, y, _, _, w, h in _boxes(image)
    )
    return {
        "Labels": [
            {"Name": name, "Instances": [{"BoundingBox": box, "Confidence": 97.5}]} for name, box in boxes
        ]
    }


def _google(image: Labelled) -> dict[str, Any]:
    found = [
        {"description": box[0], "boundingPoly": {"vertices": _around(*box[1:5])}} for box in _boxes(image)
    ]
    return {"logoAnnotations": found, "context": {"uri": image.name}}


def _docling(folder: Path, images: int) -> Path:
    def items(image: Labelled) -> Iterator[dict[str, Any]]:
        for label, *four, _, _ in _boxes(image):
            box = dict(zip("ltrb", four, strict=True), coord_origin="TOPLEFT")
            yield {"label": label, "prov": [{"page_no": int(image.name[:-4]), "bbox": box}], "text": "Words"}

    pages = {
        n: {"size": {"width": one.width, "height": one.height}} for n, one in enumerate(labelled(images))
    }
    start = '{"schema_name": "DoclingDocument", "texts": ['
    return _list(items, start, f'], "pages": {json.dumps(pages)}}}')(folder, images)


def _layout(image: Labelled) -> str:
    blocks = [
        dict(zip(("x_1", "y_1", "x_2", "y_2"), box[1:5], strict=True), block_type="rectangle", type=box[0])
        for box in _boxes(image)
    ]
    return json.dumps({"page_data": {"width": image.width, "height": image.height}, "blocks": blocks})


def _faces(image: Labelled) -> list[dict[str, Any]]:
    names = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_right")
    return [
        {"box": [x, y, w, h], "confidence": 0.99, "keypoints": dict.fromkeys(names, (x + w // 2, y + h // 2))}
        for _, x, y, _, _, w, h in _boxes(image)
    ]


def _about(image: Labelled) -> dict[str, Any]:
    return {"image": image.name, "width": image.width, "height": image.height}


def _paligemma(image: Labelled) -> list[dict[str, Any]]:
    suffix = " ; ".join(_rows("<loc{2:04}><loc{1:04}><loc{4:04}><loc{3:04}> {0}")(image))
    return [_about(image) | {"prefix": "detect all", "suffix": suffix}]


def _replies(key: str) -> Callable[[Labelled], list[dict[str, Any]]]:
    return lambda image: [
        _about(image) | {"objects": [{key: box[1:5], "label": box[0]} for box in _boxes(image)]}
    ]


def _results(image: Labelled) -> list[dict[str, Any]]:
    number = int(image.name[:-4])
    return [
        {"image_id": number, "category_id": c, "bbox": [x1, y1, x2 - x1, y2 - y1], "score": 0.875}
        for c, x1, y1, x2, y2 in image.boxes
    ]


def _coco(more: Callable[[list[int]], dict[str, Any]]) -> Callable[[Path, int], Path]:
    """Instances whose records have `more` of their bbox."""

    def write(folder: Path, images: int) -> Path:
        listed = [
            {"id": n, "file_name": one.name, "width": one.width, "height": one.height}
            for n, one in enumerate(labelled(images))
        ]
        classes = [{"id": n, "name": name} for n, name in enumerate(CLASSES)]
        start = json.dumps({"images": listed, "categories": classes})[:-1] + ', "annotations": ['
        return _list(lambda image: [one | more(one["bbox"]) for one in _results(image)], start, "]}")(
            folder, images
        )

    return write


def _with_nan(bbox: list[int]) -> dict[str, Any]:
    x, y, w, h = bbox
    return {"area": math.nan, "segmentation": [[x, y, x + w, y, x + w, y + h, x + w // 2, y + h, x, y + 1]]}


def _via(image: Labelled) -> dict[str, Any]:
    regions = [
        {
            "shape_attributes": {"name": "rect", "x": x, "y": y, "width": w, "height": h},
            "region_attributes": {"kind": label},
        }
        for label, x, y, _, _, w, h in _boxes(image)
    ]
    return {"filename": image.name, "size": 1, "regions": regions, "file_attributes": {}}


def _crowd(image: Labelled) -> list[dict[str, Any]]:
    people = [
        {"tag": label, "fbox": [x, y, w, h], "vbox": [x, y, w, h]}
        for label, x, y, _, _, w, h in _boxes(image)
    ]
    return [{"ID": image.name, "gtboxes": people}]


def _paddle(image: Labelled) -> list[str]:
    texts = [
        {"transcription": box[0], "points": [[*one.values()] for one in _around(*box[1:5])]}
        for box in _boxes(image)
    ]
    return [f"{image.name}\t{json.dumps(texts)}"]


def _joined(pattern: str, gap: str = "\n") -> Callable[[Labelled], str]:
    return lambda image: gap.join(_rows(pattern)(image))


_DOTA = _folder(".txt", _joined("{1} {2} {3} {2} {3} {4} {1} {4} {0} 0"))
_KEYS = "columns=image=photo,label=kind,xyxy=area"
SETS = {
    **{
        f"yolo-{kind.replace(' ', '-')}": LabelSet(partial(label_sets.write_yolo, kind=kind))
        for kind in label_sets.YOLO_LINES
    },
    "voc": LabelSet(label_sets.write_voc),
    "cvat": LabelSet(label_sets.write_cvat),
    "label-studio": LabelSet(label_sets.write_label_studio),
    "csv": LabelSet(label_sets.write_csv),
    "records": LabelSet(label_sets.write_json_lines),
    "by-place": LabelSet(
        _file("boxes.txt", _rows("{name} 7 {1} {2} {3} {4} {0}")), "columns=image,skip,x1,y1,x2,y2,label"
    ),
    "by-place-json": LabelSet(
        _list(lambda image: [[image.name, *box[:5]] for box in _boxes(image)]),
        "columns=image,label,x1,y1,x2,y2",
    ),
    "by-key-json": LabelSet(_list(_own_keys), _KEYS),
    "by-key-lines": LabelSet(_lines(_own_keys), _KEYS),
    "by-key-object": LabelSet(_list(_own_keys, '{"version": 1, "found": [', "]}"), _KEYS),
    "by-key-table": LabelSet(
        _file("boxes.csv", _rows("{name},{0},{1},{2},{3},{4}"), "photo,kind,a,b,c,d\n"),
        "columns=image=photo,label=kind,x1=a,y1=b,x2=c,y2=d",
    ),
    "dlib": LabelSet(
        _file("boxes.xml", _dlib, "<dataset>\n<name>set</name>\n<images>\n", end="\n</images>\n</dataset>\n")
    ),
    "numbers": LabelSet(_file("boxes.txt", _rows("{name} {0} {1} {2} {3} {4}"))),
    "numbers-json": LabelSet(_members(lambda image: [box[1:5] for box in _boxes(image)])),
    "numbers-list": LabelSet(_list(lambda image: [box[1:5] for box in _boxes(image)])),
    "named-numbers": LabelSet(
        _file("boxes.txt", _rows("image={name} label={0} x1={1} y1={2} x2={3} y2={4}"))
    ),
    "labelme": LabelSet(_folder(".json", _labelme)),
    "vott": LabelSet(_members(_vott, '{"name": "set", "tags": [], "assets": {', "}}")),
    "vott-assets": LabelSet(_folder(".json", lambda image: json.dumps(_vott(image), indent=4))),
    "vott-1": LabelSet(_members(_vott_frame, '{"frames": {', '}, "inputTags": ""}')),
    "kitti": LabelSet(
        _folder(
            ".txt",
            _joined("{0} 0.00 0 -1.57 {1}.00 {2}.00 {3}.00 {4}.00 1.65 1.67 3.64 -0.65 1.71 46.70 -1.59"),
        )
    ),
    "dota": LabelSet(_DOTA),
    "mot": LabelSet(_file("gt.txt", _rows("{frame},{n},{1},{2},{5},{6},1,1,1.0"))),
    "keras": LabelSet(
        _file("train.txt", lambda image: [f"{image.name} {_joined('{1},{2},{3},{4},{n}', ' ')(image)}"])
    ),
    "wider-face": LabelSet(
        _file(
            "gt.txt",
            lambda image: [image.name, str(len(image.boxes)), *_rows("{1} {2} {5} {6} 0 0 0 0 0 0")(image)],
        )
    ),
    "crowdhuman": LabelSet(_lines(_crowd)),
    "mtcnn": LabelSet(_members(_faces)),
    "tesseract": LabelSet(
        _file(
            "pages.box",
            lambda image: (
                f"a {x1} {y1} {x2} {y2} {int(image.name[:-4])}" for _, x1, y1, x2, y2 in image.boxes
            ),
        ),
        "y_from=top",  # Its pages have no sizes.
    ),
    "paddleocr": LabelSet(_file("Label.txt", _paddle)),
    "docling": LabelSet(_docling),
    "layoutparser": LabelSet(_folder(".json", _layout)),
    "google-vision": LabelSet(_list(lambda image: [_google(image)], '{"responses": [', "]}")),
    "aws": LabelSet(_lines(lambda image: [_aws(image)]), "units=pixels"),
    "via": LabelSet(_members(_via)),
    "paligemma": LabelSet(_lines(_paligemma)),
    "qwen": LabelSet(_lines(_replies("bbox_2d")), "units=1000"),
    "gemini": LabelSet(_lines(_replies("box_2d"))),
    "coco-results": LabelSet(_list(_results)),
    "coco-lines": LabelSet(_lines(_results)),
    "coco-nan": LabelSet(_coco(_with_nan)),
    "coco-rotated": LabelSet(_coco(lambda bbox: {"bbox": [*bbox, 30], "bbox_mode": 4})),
    "voc-zip": LabelSet(_zipped(label_sets.write_voc), most_images=MAX_ZIP_MEMBERS),
    "dota-zip": LabelSet(_zipped(_DOTA), most_images=MAX_ZIP_MEMBERS),
}
