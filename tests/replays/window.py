from geomviz import InputError
from geomviz.geometry import access as acl
from geomviz.geometry.buffer import NO_SIDES, Buffer, Sides, TensorShape
from geomviz.geometry.window import Region, Span, max_window


def access_window(case):
    tensor, window = _tensor(case["tensor"]), _window(case["window"])

    def needed_padding(access):
        return acl.needed_padding(tensor.buffer, access, window)._asdict()

    def update_padding(access):
        padded = acl.update_padding(tensor, access, window)
        return {"changed": padded != tensor, **padded.buffer.layout()}

    def update_window(access):
        shrunk, changed = acl.update_window(tensor, access, window)
        return {"changed": changed, "window": _spans(shrunk)}

    def valid_region(access):
        border = _border(case, "border_undefined")
        region = acl.valid_region(tensor.buffer, access, window, _region(case["input_valid_region"]), border)
        higher = range(2, len(region.anchor))
        return {
            **dict(zip(("x", "y", "width", "height"), region.xywh, strict=True)),
            "higher": [{"start": region.start(axis), "size": region.shape.dim(axis)} for axis in higher],
        }

    def attempt(operation):
        try:
            return operation(acl.Access(**case["access"]))
        except InputError as error:
            return {"error": str(error)}

    return {
        each.__name__: attempt(each) for each in (needed_padding, update_padding, update_window, valid_region)
    }


def access_max_window(case):
    region = _region(case["valid_region"])
    region = Region(region.anchor[: case["num_dimensions"]], region.shape)
    return {"window": _spans(max_window(region, tuple(case["steps"]), _border(case, "skip_border")))}


def access_window_and_padding(case):
    accesses = [(access.pop("tensor"), acl.Access(**access)) for access in map(dict, case["accesses"])]
    tensors = [_tensor(tensor) for tensor in case["tensors"]]
    window, changed, padded = acl.update_window_and_padding(_window(case["window"]), tensors, accesses)
    layouts = [tensor.buffer.layout() for tensor in padded]
    return {"window_changed": changed, "window": _spans(window), "tensors": layouts}


def _tensor(tensor):
    shape = TensorShape.of(tensor["width"], tensor["height"], *tensor["higher_dims"])
    return acl.Tensor(Buffer(shape, tensor["element_size"], Sides(**tensor["padding"])), tensor["resizable"])


def _window(spans):
    return tuple(Span(**span) for span in spans)


def _spans(window):
    return [span._asdict() for span in window]


def _region(region):
    anchor = region["x"], region["y"], *(axis["start"] for axis in region["higher"])
    sizes = region["width"], region["height"], *(axis["size"] for axis in region["higher"])
    return Region(anchor, TensorShape.of(*sizes))


def _border(case, switch):
    return Sides(**case["border"]) if case[switch] else NO_SIDES
