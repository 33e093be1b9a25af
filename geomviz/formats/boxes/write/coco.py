"""Writing COCO: instances afresh, or the instances or results that were read."""

from typing import Any

import msgspec

from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.formats.boxes.annotations import Annotations
from geomviz.formats.boxes.coco import COCO_TERMS
from geomviz.formats.boxes.write.classes import class_ids, plain_numbers
from geomviz.formats.boxes.write.coco_records import CocoPatch, new_fields
from geomviz.formats.boxes.write.edits import POINTS, RINGS, edits_of, in_terms_of, rows_of
from geomviz.formats.boxes.write.export import Export, left_out, saved_names
from geomviz.formats.boxes.write.text import encoded_like
from geomviz.geometry.shapes import ShapeKind

_NAME = "boxes.json"


def write_coco(annotations: Annotations) -> Export:
    edits = edits_of(annotations, COCO_TERMS)
    if edits is None or len(edits.files) > 1:
        return _afresh(annotations)
    (file,) = edits.raw.files
    if not (edits.files[0] or edits.raw.is_excerpt):
        return Export([File(_NAME, file.data)], edits.findings)
    content, patch = edits.files[0].content, CocoPatch(edits.raw, edits.files[0])
    data = encoded_like(content, patch.applied(content.text))
    return Export([File(_NAME, data)], [*edits.findings, *patch.findings()])


def _afresh(annotations: Annotations) -> Export:
    (names, stand_ins), classes = saved_names(annotations), class_ids(annotations, "coco")
    image_ids = plain_numbers(annotations.image_names) or range(1, len(names) + 1)
    images = [
        {"id": image_id, "file_name": name} | ({"width": width, "height": height} if width else {})
        for image_id, name, (width, height) in zip(
            image_ids, names, annotations.image_sizes.tolist(), strict=True
        )
    ]
    rows = rows_of(in_terms_of(annotations, COCO_TERMS), annotations.image_of)
    records = [
        {
            "id": n,
            "image_id": image_ids[row.image],
            "category_id": classes.id_of[row.label],
            **new_fields(row),
        }
        for n, row in enumerate(rows, 1)
    ]
    categories: dict[int, dict[str, Any]] = {n: {"id": n, "name": name} for n, name in classes.names.items()}
    for category, total in sorted({(r["category_id"], len(r.get("keypoints", ())) // 3) for r in records}):
        if total:
            named = annotations.boxes.keypoint_names.get(classes.names[category], ())
            numbered = (str(n + 1) for n in range(len(named), total))
            categories[category] |= {"keypoints": [*named, *numbered], "skeleton": []}
    document = {"info": {}, "images": images, "annotations": records, "categories": [*categories.values()]}
    findings = [
        *left_out(annotations, "COCO file", (*RINGS, *POINTS)),
        *classes.findings,
        *stand_ins,
    ]
    if ShapeKind.ROTATED in annotations.boxes.shapes.kinds:
        findings.append(Finding("COCO has no rotated boxes, so each is saved as a polygon of its corners."))
    return Export([File(_NAME, msgspec.json.encode(document))], findings)
