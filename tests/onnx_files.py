"""ONNX files written field by field, after onnx.proto."""


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def value_info(name, shape, kind=1):
    sides = b"".join(field(1, field(1 if isinstance(side, int) else 2, side)) for side in shape)
    return field(11, field(1, name) + field(2, field(1, field(1, kind) + field(2, sides))))


def onnx_model(shape, kind=1, weight_bytes=64, **metadata):
    """As in old files, a weight that looks like an image is listed first among the inputs."""
    weight = field(5, field(8, "conv") + field(9, bytes(weight_bytes)))
    graph = weight + value_info("conv", [64, 3, 7, 7]) + value_info("images", shape, kind)
    entries = b"".join(field(14, field(1, key) + field(2, str(value))) for key, value in metadata.items())
    return field(1, 8) + field(2, "tests") + field(7, graph) + entries
