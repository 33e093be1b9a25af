"""The replies of cloud services: Google Vision, and Amazon's Rekognition and Textract."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from geomviz.formats.boxes.content import Content
from geomviz.formats.boxes.fields import label_text, plain
from geomviz.formats.boxes.known import Reader
from geomviz.formats.boxes.nesting import as_list, gathered, has_keys
from geomviz.formats.boxes.outlines import outlines
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading, Undecided, Units, stated
from geomviz.formats.boxes.rows import Rows
from geomviz.formats.boxes.unused_fields import unused_in
from geomviz.geometry.shapes import ShapeKind

_GOOGLE_KINDS = {
    "localizedobjectannotations": "",
    "textannotations": "",
    "logoannotations": "",
    "landmarkannotations": "",
    "faceannotations": "face",
    "crophints": "crop hint",
}
_GOOGLE_MARKS = {*_GOOGLE_KINDS, "boundingpoly", "crophintsannotation", "fulltextannotation"}
_GOOGLE_UNITS: dict[str, Units] = {"vertices": "pixels", "normalizedvertices": "fractions"}
_GOOGLE_USED = {*_GOOGLE_MARKS, *_GOOGLE_UNITS, "x", "y", "landmarks", "position", "name", "description"}
_GOOGLE_USED |= {"score", "confidence", "detectionconfidence", "context", "uri", "pagenumber", "pages"}
_AWS_REPLIES = {"Labels", "CustomLabels", "FaceDetails", "CelebrityFaces", "TextDetections", "Blocks"}
_AWS_LABELS = ("Text", "DetectedText", "Name", "BlockType", "Type")
_AWS_SIDES = ("Left", "Top", "Width", "Height")
_AWS_BOXES = {"BoundingBox", "SearchedFaceBoundingBox"}
_AWS_USED = {*_AWS_BOXES, *_AWS_SIDES, *_AWS_LABELS, "Polygon", "Landmarks", "X", "Y"}
_AWS_USED |= {"Confidence", "Page", "PageNumber", "Timestamp"}


def _plain_keys(value: Any) -> dict[str, Any]:
    """The REST API writes boundingPoly, the Python client bounding_poly."""
    return {plain(key): item for key, item in value.items() if item} if isinstance(value, dict) else {}


def _claims_google(content: Content) -> bool:
    keys = set(map(plain, content.keys))
    return bool(keys & {"boundingpoly", "symbols"} and keys & _GOOGLE_UNITS.keys()) and any(
        _google_items(content)
    )


def _google_items(content: Content) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each annotation, with its image and its kind."""
    full = (one for _, one in gathered(content.value, _is_google) if "boundingpoly" not in _plain_keys(one))
    several = len(list(islice(full, 2))) > 1
    for number, (file, given) in enumerate(gathered(content.value, _is_google), 1):
        if "boundingpoly" in (response := _plain_keys(given)):
            kind = "faceannotations" * ("detectionconfidence" in response)
            yield file * (file != response.get("description")), kind, response
            continue
        context = _plain_keys(response.get("context"))
        image = file or label_text(context.get("uri")) or f"response {number}" * several
        if "pagenumber" in context:
            image = f"page {label_text(context['pagenumber'])}"
        response |= _plain_keys(response.get("crophintsannotation"))
        if "textannotations" not in response:
            response["textannotations"] = list(_words(response.get("fulltextannotation")))
        for kind in _GOOGLE_KINDS:
            yield from ((image, kind, _plain_keys(item)) for item in as_list(response.get(kind, [])))


def _is_google(record: dict[str, Any]) -> bool:
    return not _GOOGLE_MARKS.isdisjoint(map(plain, record))


def _words(document: Any) -> Iterator[dict[str, Any]]:
    """As text annotations. The reply for a PDF has only this tree of blocks, words and symbols."""
    for _, word in gathered(document, lambda record: "symbols" in record):
        text = "".join(label_text(_plain_keys(symbol).get("text")) for symbol in as_list(word["symbols"]))
        yield word | {"description": text, "boundingpoly": _plain_keys(word).get("boundingbox")}


def _read_google(content: Content, reading: Reading) -> Raw:
    """Objects are normalised and all else is in pixels, so a reply that has both is read one at a time."""
    rows = Rows(content.name)
    polygons = {frozenset(_plain_keys(item.get("boundingpoly"))) for _, _, item in _google_items(content)}
    present = {units: key for key, units in _GOOGLE_UNITS.items() if any(key in one for one in polygons)}
    complete = [units for units, key in present.items() if all(key in one for one in polygons if one)]
    units = reading.units if reading.units in present else next(iter(complete or present), "pixels")
    if present and not complete and reading.units not in present:
        question = f"{content.name} has objects, normalised to 0–1, and text or faces, in pixels. Read which?"
        raise Undecided(question, "units", list(present))
    rows.unused = unused_in(content.value, lambda key: plain(key) in _GOOGLE_USED, _is_google)
    for place, (image, kind, item) in enumerate(_google_items(content)):
        rows.image(image)
        polygon = _plain_keys(item.get("boundingpoly"))
        where, vertices = f"annotation {place + 1}", as_list(polygon.get(present.get(units, ""), []))
        if not vertices:
            rows.skipped["annotation in other units" if polygon else "annotation"] += 1
            continue
        label = label_text(item.get("name") or item.get("description")) or _GOOGLE_KINDS.get(kind, "")
        score = item.get("score") or item.get("detectionconfidence") or item.get("confidence")
        rows.add_outline(where, _google_points(vertices), " ".join(label.split()), score, place)
        if marks := [_plain_keys(mark).get("position") for mark in as_list(item.get("landmarks", []))]:
            rows.attach(where, ShapeKind.KEYPOINTS, _google_points(marks))
    return rows.raw(stated("google-vision", units=units))


def _google_points(points: list[Any]) -> list[Any]:
    """A coordinate of 0 is left out."""
    return [point.get(axis, 0) for point in map(_plain_keys, points) for axis in "xy"]


def _claims_aws(content: Content) -> bool:
    marked = content.keys & _AWS_BOXES and content.keys >= set(_AWS_SIDES)
    return bool(marked) and content.value is not None


def _read_aws(content: Content, reading: Reading) -> Raw:
    rows = Rows(content.name)
    rows.unused = unused_in(content.value, _AWS_USED.__contains__, lambda record: record.keys() & _AWS_BOXES)
    following = gathered(content.value, lambda record: record.keys() & _AWS_REPLIES)
    replies = list(islice(following, 2))
    # The replies of one job number their pages or moments themselves.
    numbered = len(replies) > 1 and not content.keys & {"NextToken", "JobStatus"}
    if len(replies) < 2:
        replies = [(replies[0][0] if replies else "", content.value)]
    for number, (file, reply) in enumerate(chain(replies, following), 1):
        _walk_aws(rows, reply, file or f"response {number}" * numbered, "", None)
    return rows.raw(Reading(format="aws", order="xy", form="corner-size", origin=0))


def _walk_aws(rows: Rows, value: Any, image: str, label: str, confidence: Any, key: str = "") -> None:
    """A box takes the nearest name and confidence at or above it. A page or a moment is an image."""
    if isinstance(value, list):
        for item in value:
            _walk_aws(rows, item, image, label, confidence, key)
    if not isinstance(value, dict):
        return
    if key == "SourceImageFace" or ("Similarity" in value and has_keys(value.get("Face"), "ImageId")):
        rows.skipped["face in another image"] += 1
        return
    implied = "face" if "Face" in key else "person" if key in ("Person", "Persons") else ""
    label = next(filter(None, map(label_text, map(value.get, _AWS_LABELS))), label or implied)
    confidence = value.get("Confidence", confidence)
    if page := label_text(value.get("Page") or value.get("PageNumber")):
        place = f"page {page}"
    else:
        place = f"{label_text(value['Timestamp'])} ms" if "Timestamp" in value else ""
    image = ", ".join(filter(None, (image, place)))
    if isinstance(box := value.get("BoundingBox") or value.get("SearchedFaceBoundingBox"), dict):
        where = f"box {len(rows) + 1}"
        rows.image(image)
        score = None if confidence is None else rows.number(where, "Confidence", confidence) / 100
        rows.add(where, list(map(box.get, _AWS_SIDES)), label, score, _AWS_SIDES)
        for name, kind in (("Polygon", ShapeKind.POLYGON), ("Landmarks", ShapeKind.KEYPOINTS)):
            for part in outlines(kind, value.get(name)):
                rows.attach(where, *part)
    rows.skipped["label"] += value.get("Instances") == []
    for name, item in value.items():
        if isinstance(item, list | dict):
            _walk_aws(rows, item, image, label, confidence, name)


GOOGLE_VISION = Reader(_claims_google, _read_google)
AWS = Reader(_claims_aws, _read_aws)
