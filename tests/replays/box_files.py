from geomviz.formats.inputs import BoxFile, load_annotations


def box_files(case):
    reading = {"score_column": case["score_column"]} if "score_column" in case else {}
    file = BoxFile(case["file"], names=case.get("names"), model=case.get("model"), **reading)
    boxes = load_annotations(file, (case["width"], case["height"]) if "width" in case else None).boxes
    return {"count": len(boxes), "first": boxes.xyxy[0], "label": boxes.labels[0]}
