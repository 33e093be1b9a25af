from geomviz.formats.inputs import BoxFile, load_annotations


def box_files(case):
    reading = {"score_column": case["score_column"]} if "score_column" in case else {}
    file = BoxFile(case["file"], names=case.get("names"), model=case.get("model"), **reading)
    boxes = load_annotations(file, (case["width"], case["height"]) if "width" in case else None).boxes
    # The recordings count what has an inside. Lines and points, which geomviz reads too, are not among that.
    open_shapes = [part.row for part in boxes.shapes.parts() if part.kind.name in ("POLYLINE", "POINT")]
    return {"count": len(boxes) - len(open_shapes), "first": boxes.xyxy[0], "label": boxes.labels[0]}
