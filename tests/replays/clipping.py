from geomviz.geometry.clipping import clamped, paddle_clip


def box_clip_paddle(case):
    im_info = [(row["height"], row["width"], row["scale"]) for row in case["im_info"]]
    return {"boxes": paddle_clip(case["boxes"], im_info, case["lod"], case["dtype"]).tolist()}


def box_clip_torchvision(case):
    return {"boxes": clamped(case["boxes"], (case["width"], case["height"])).tolist()}
