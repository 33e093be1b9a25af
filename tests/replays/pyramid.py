import numpy as np

import geomviz as gv

LAYOUT_KEYS = ("width", "height", "padding", "strides_bytes", "offset_bytes", "total_bytes")
LIBRARIES = {"openvx_sample": "openvx"}


def pyramid_acl(case):
    settings = {key: case[key] for key in ("scale", "format", "auto_padding")}
    report = gv.pyramid((case["width"], case["height"]), levels=case["num_levels"], **settings)
    return {"levels": [{key: level[key] for key in LAYOUT_KEYS} for level in report.to_dict()["levels"]]}


def pyramid_acl_pixels(case):
    report = gv.pyramid(
        np.array(case["pixels"], dtype=np.uint8),
        levels=case["num_levels"],
        border=case["border_mode"],
        border_value=case["constant_value"],
    )
    levels = [
        {
            "level": index,
            **{key: level[key] for key in ("width", "height", "valid_region")},
            "pixels": report.result.pixels.filtered(index)[..., 0].tolist(),
        }
        for index, level in enumerate(report.to_dict()["levels"])
    ]
    return {"levels": levels[1:]}


def pyramid_other(case):
    settings = {key: case[key] for key in ("scale", "downscale") if key in case}
    report = gv.pyramid((case["width"], case["height"]), levels=case["num_levels"], **settings)
    library = LIBRARIES.get(case["library"], case["library"])
    return {"levels": report.to_dict()["libraries"][library]["levels"]}
