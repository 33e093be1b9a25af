import numpy as np

from geomviz.formats import rknn
from geomviz.geometry.layout import Layout, Shape


def rknn_layout(case):
    shape = Shape(case["batch"], case["channels"], case["height"], case["width"])
    source, target = (Layout(order, shape, itemsize=8) for order in ("NCHW", "NHWC"))
    written = np.array(case["nchw"], dtype=np.float64).view(np.uint8)
    moved = np.zeros_like(written)
    for n in range(shape.batch):
        target.view(moved, np.float64)[n] = source.picture(written, np.float64, n)
    return {"nhwc": moved.view(np.float64).tolist()}


def rknn_to_string(case):
    read = rknn.read_attribute(f"dims=[1], fmt={case['fmt']}, type={case['type']}")
    named = {"fmt": read.fmt, "type": read.type}
    fields = case | named | {"dims": tuple(case["dims"]), "pass_through": bool(case["pass_through"])}
    return {"text": rknn.Attribute(**fields).sherpa_line()}


def rknn_parse(case):
    return {"fields": rknn.parse_custom_string(case["text"])}
