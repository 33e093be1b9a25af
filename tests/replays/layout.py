import numpy as np

from geomviz.formats import rknn
from geomviz.geometry.layout import Layout, Shape, reordered


def rknn_layout(case):
    shape = Shape(case["batch"], case["channels"], case["height"], case["width"])
    return {"nhwc": reordered(np.array(case["nchw"]), Layout("NCHW", shape), Layout("NHWC", shape)).tolist()}


def rknn_to_string(case):
    named = {"fmt": rknn.format_name(case["fmt"]), "type": rknn.type_name(case["type"])}
    fields = case | named | {"dims": tuple(case["dims"]), "pass_through": bool(case["pass_through"])}
    return {"text": rknn.Attribute(**fields).sherpa_line()}


def rknn_parse(case):
    return {"fields": rknn.parse_custom_string(case["text"])}
