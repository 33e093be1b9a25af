"""Commands that each hold one absurd value or one broken file, made from the declared settings."""

from pathlib import Path

from geomviz.core.registry import FEATURES, load
from geomviz.core.signature import signature_of
from geomviz.formats.boxes.reading import Reading
from geomviz.recipes.presets import PRESETS, preset

ASSETS = Path(__file__).parents[1] / "assets"
TEXTS = ("", "x" * 5000, "a\udcffb", "a\0b", "[" * 5000, "9" * 5000, "1e308", "nan", "-1", "0")
BOX = '[{"xyxy":[10,20,50,80]}]'
DUMP = ASSETS / "samples/coffee-frame.bin"

STARTS = (
    "crops 64x48",
    "pyramid 64x48",
    "window 64x48",
    "window 64x48 --mode convolution",
    "layout 1,3,8,8",
    f"boxes {BOX} --image 64x48",
    "compare clip yolo --max-width 64 --max-height 64",
    "audit example:photos --model yolo",
    f"diagnose boxes {BOX} --image 64x48",
    "diagnose tensor dump.bin",
)
INPUTS = (
    "crops @",
    "crops 64x48 --boxes @",
    "crops 64x48 --model @",
    "crops 64x48 --set @",
    f"crops 64x48 --boxes {BOX} --names @",
    f"crops 64x48 --boxes {BOX} --read @",
    "pyramid @",
    "window @",
    "layout @",
    "layout 1,3,8,8 --image @",
    "boxes @",
    f"boxes {BOX} --image @",
    "models @",
    "compare clip yolo @",
    "audit @ --model yolo",
    "audit example:photos --model yolo --images @",
    "audit example:photos --model yolo --names @",
    "audit example:photos --model yolo --fail-on @",
    "diagnose boxes @ --image 64x48",
    "diagnose tokens @ --model clip --got 5",
    "diagnose tokens 64x48 --model clip --got @",
    "diagnose tensor @",
    "diagnose tensor dump.bin --image @",
)
OUTPUTS = (
    "crops 64x48 -o @",
    "crops 64x48 --tensor @",
    "models yolo --save @",
    f"boxes {BOX} --image 64x48 --save @",
    f"boxes {BOX} --image 64x48 --save out.csv --format @",
    "audit example:photos --model yolo --csv @",
)


def broken_files():
    """Contents by name: empty, truncated, of the wrong kind and deeply nested."""
    files = {"dump.bin": DUMP.read_bytes()[:3072], "noise.json": DUMP.read_bytes()[:999]}
    files |= {f"empty.{kind}": b"" for kind in ("png", "json", "xml", "txt", "csv", "yaml", "npy", "zip")}
    for name in ("../geomviz/pixels/examples/cat.jpg", "samples/coffee.xml", "samples/examples-coco.json"):
        files[f"cut-{Path(name).name}"] = (ASSETS / name).read_bytes()[:300]
    files |= {f"deep.{kind}": b"[" * 50_000 + b"]" * 50_000 for kind in ("json", "yaml", "txt")}
    return files | {
        "deep-object.json": b'{"a":' * 20_000 + b"1" + b"}" * 20_000,
        "deep.xml": b"<annotation>" * 20_000 + b"</annotation>" * 20_000,
        "words.jpg": b"not a photo",
        "cut.npy": b"\x93NUMPY\x01\x00v\x00{'descr': '<f4', 'shape': (9",
        "cut.zip": b"PK\x03\x04\x14\x00",
    }


def absurd_values(setting):
    """The ends of the range are allowed, so they are the values that reach the arithmetic."""
    ends = [str(end) for end in (setting.low, setting.high)]
    if setting.choices or setting.type is bool:
        return ["", "a\udcff\0b", "-1"]
    several = [",".join([end] * n) for end in (*ends, "0") for n in (2, 3, 4)]
    return [*TEXTS, *ends, "1", "1e-300", *([] if setting.type in (int, float) else several)]


def commands():
    """To be run in a folder that holds `broken_files` and an empty `folder`."""
    for start in STARTS:
        feature = next(name for name in FEATURES if start.startswith(name.replace("_", " ")))
        for name, setting in signature_of(load(feature)).settings.items():
            flag = f"--{name.replace('_', '-')}"
            yield from ([*start.split(), f"{flag}={value}"] for value in absurd_values(setting))
    readable = ["boxes", str(ASSETS / "samples/coffee.txt"), "--image", "64x48"]
    for name, setting in Reading.declared().items():
        yield from ([*readable, "--read", f"{name}={value}"] for value in absurd_values(setting))
    paths = ("folder", "absent/a.json", "dump.bin/a.png", "a\udcffb.png", "a\0b.png", "x" * 300 + ".png")
    sizes = ("1x1", "1x250000000", "250000000x1", "0x0", "9" * 5000 + "x1", "example:", "example:\udcff")
    for templates, words in ((INPUTS, [*broken_files(), *paths, *sizes]), (OUTPUTS, paths)):
        for template in templates:
            yield from ([w if w != "@" else word for w in template.split()] for word in (*words, *TEXTS))
    for model in PRESETS:
        for name, setting in preset(model).declared.items():
            start = ["crops", "64x48", "--model", model, "--boxes", BOX, "--set"]
            yield from ([*start, f"{name}={value}"] for value in absurd_values(setting))
