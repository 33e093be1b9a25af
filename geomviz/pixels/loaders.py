"""What each library's usual loader makes of a photo: its pixels, how they are turned, and what is lost."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from geomviz.core.result import Finding
from geomviz.core.words import percent, size_text
from geomviz.pixels import opencv
from geomviz.pixels.photo import TURNED_BY_READER, Original, Photo, shrunk, turned_size

if TYPE_CHECKING:
    from PIL.Image import Image

Loader = Literal["shown", "load_image", "do_convert_rgb", "pillow", "qwen_vl_utils", "opencv", "ultralytics"]
""""shown" is the photo as geomviz shows it. "do_convert_rgb" is "load_image" with that key on."""

LOADER_NAMES: dict[Loader, str] = {
    "load_image": "transformers' load_image",
    "do_convert_rgb": "transformers' load_image",
    "pillow": 'Image.open(path).convert("RGB")',
    "qwen_vl_utils": "qwen_vl_utils",
    "opencv": "cv2.imread",
    "ultralytics": "Ultralytics' imread",
}
_HELD_NAMES = dict.fromkeys(LOADER_NAMES, 'convert("RGB")') | {
    "do_convert_rgb": "do_convert_rgb",
    "qwen_vl_utils": "qwen_vl_utils",
    "opencv": "OpenCV's loader",
    "ultralytics": "Ultralytics",
}
BY_OPENCV = ("opencv", "ultralytics")
_Loss = Literal["dropped", "white", "keyed", "keyed late", "clipped", "high"]
_KEYED = "keeps the transparent colour of {share} of the pixels, which the processor then makes white"
_LOSSES: dict[_Loss, str] = {
    "dropped": "drops the alpha, so {share} of the pixels lose their transparency",
    "white": "lays the image over white, which shows through {share} of the pixels",
    "keyed": _KEYED,
    "keyed late": f"{_KEYED}. That follows a resize, so along their edges the tensor here is approximate",
    "clipped": "does not scale the values, but clips them to whole numbers up to 255",
    "high": "keeps only the high byte of the 16 bits",
}
_UNDONE = {6: 8, 8: 6}
_RAW_BY_PATH = (
    "Given the path of a 16-bit PNG, a processor on the torchvision backend does not call load_image. It "
    "keeps all 16 bits, and so gives values far out of range."
)
_DARK = 64
_AS_SHOWN = "The tensor here is that of the picture as it is shown."


def loader_name(photo: Photo, loader: Loader) -> str:
    names = LOADER_NAMES if photo.original and photo.original.file else _HELD_NAMES
    return names.get(loader, "the picture as it is shown")


def stored_turn(loader: Loader, format: str, orientation: int) -> int:
    """The turn, as an EXIF orientation, from an upright file to what the loader gives. 1 is none."""
    ignores = loader in ("pillow", "qwen_vl_utils") or (loader, format) == ("opencv", "AVIF")
    return _UNDONE.get(orientation, orientation) if ignores and format not in TURNED_BY_READER else 1


def turn_of(photo: Photo, loader: Loader) -> int:
    """The same for a photo. Of an image in memory, Ultralytics alone reads the orientation."""
    if not (original := photo.original):
        return 1
    if original.file:
        return stored_turn(loader, original.format, photo.orientation)
    return original.unapplied if loader == "ultralytics" else 1


def as_loaded(photo: Photo, loader: Loader) -> Photo:
    """With the loader's pixels, and not turned: `turn_of` is a step of the plan, which boxes follow."""
    if loader == "shown" or not photo.original or photo.original.plain:
        return photo
    pixels, key = partial(_pixels, photo, loader), f"{photo.key} {loader}"
    return Photo(photo.name, photo.size, pixels, key=key, load_preview=partial(_preview, photo, loader))


def as_handed_on(photo: Photo, loader: Loader) -> Photo:
    """Turned too, with findings that say so: for what starts from the loader's picture and has no boxes."""
    loaded, turn, told = as_loaded(photo, loader), turn_of(photo, loader), loading_findings(photo, loader)
    if loaded is photo and not told:
        return photo
    size, pixels = turned_size(photo.size, turn), partial(_turned, loaded, turn)
    return Photo(photo.name, size, pixels, findings=(*told, *photo.findings), key=f"{loaded.key} {turn}")


def _turned(photo: Photo, turn: int) -> "Image":
    from geomviz.pixels.image_files import TURNS

    return photo.image().transpose(TURNS[turn][0]) if turn in TURNS else photo.image()


def loading_findings(photo: Photo, loader: Loader) -> list[Finding]:
    if loader == "shown" or not (original := photo.original):
        return []
    name, found = loader_name(photo, loader), []
    if turn_of(photo, loader) != 1:
        text = (
            f"{name} ignores the EXIF orientation, so the model gets the {size_text(photo.stored_size)} "
            "picture as it is stored, not upright. To turn it, call ImageOps.exif_transpose first."
            if original.file
            else "Ultralytics applies the Pillow image's EXIF orientation: its boxes are of the turned image."
        )
        found.append(Finding(text, "warning"))
    if (loader, original.format) == ("opencv", "HEIF"):
        found.append(Finding(f"cv2.imread cannot read HEIC, and returns None. {_AS_SHOWN}", "fault"))
    elif not original.plain:
        found += _conversion(photo, _loaded(photo, loader), name)
    if loader in ("load_image", "do_convert_rgb") and original.format == "PNG" and original.bits > 8:
        found.append(Finding(_RAW_BY_PATH, "warning"))
    return found + _unconverted(original, loader)


@dataclass(frozen=True)
class _Loaded:
    pixels: "Image | None"
    """None where the loader gives none."""
    loss: _Loss | None = None
    share: float = 0.0
    """Of the pixels that are not opaque."""


def _loaded(photo: Photo, loader: Loader) -> _Loaded:
    assert photo.original
    return photo.once(loader, partial(_load, photo.original, loader))


def _pixels(photo: Photo, loader: Loader) -> "Image":
    pixels = _loaded(photo, loader).pixels
    return pixels if pixels and pixels.size == photo.size else photo.image()


def _preview(photo: Photo, loader: Loader) -> "Image":
    return photo.once(f"{loader} preview", lambda: shrunk(_pixels(photo, loader)))


def _load(original: Original, loader: Loader) -> _Loaded:
    from PIL import Image

    from geomviz.pixels.colour import see_through

    source = original.open()
    if isinstance(source, np.ndarray):
        if loader in BY_OPENCV and source.dtype == np.uint16:
            return _high_byte(source)
        if source.max() > 255:
            return _Loaded(None)
        source = Image.fromarray(source.astype(np.uint8))
    deep, share = source.mode.startswith(("I", "F")), see_through(source)
    dropped: _Loss | None = "dropped" if share else None
    if loader in BY_OPENCV and original.file and _is_for_opencv(original, loader, deep):
        array = opencv.decode(original.file.data)
        return _Loaded(None if array is None else Image.fromarray(array), "high" if deep else dropped, share)
    if loader in BY_OPENCV and source.mode.startswith("I;16"):
        return _high_byte(np.asarray(source))
    if share and (whitened := _whitened(source, loader, held=not original.file)):
        return replace(whitened, share=share)
    pixels = (source.convert("LA") if source.mode == "La" else source).convert("RGB")
    pixels.info = {}
    return _Loaded(pixels, "clipped" if deep else dropped, share)


def _high_byte(values: NDArray[Any]) -> _Loaded:
    from PIL import Image

    return _Loaded(Image.fromarray((values >> 8).astype(np.uint8)).convert("RGB"), "high")


def _whitened(source: "Image", loader: Loader, held: bool) -> _Loaded | None:
    """Over white, if this image is laid over it on the way."""
    from PIL import Image

    from geomviz.pixels.colour import over_white

    if loader == "do_convert_rgb" and held:
        return _Loaded(over_white(source), "white")
    if (loader, source.mode) == ("qwen_vl_utils", "RGBA"):
        white = Image.new("RGB", source.size, "white")
        white.paste(source, mask=source)  # it rounds otherwise than `over_white`
        return _Loaded(white, "white")
    # A palette's one transparent colour outlasts the loader's convert("RGB"), and the processor finds it.
    if loader in ("do_convert_rgb", "qwen_vl_utils") and (rgb := source.convert("RGB")).has_transparency_data:
        return _Loaded(over_white(rgb), "keyed" if loader == "do_convert_rgb" else "keyed late")
    return None


def _is_for_opencv(original: Original, loader: Loader, deep_grey: bool) -> bool:
    """Ultralytics has ways of its own for these formats and for deep colour TIFFs. They equal Pillow's."""
    own_way = loader == "ultralytics" and original.format == "TIFF" and original.bits > 8 and not deep_grey
    return not (own_way or original.format in ("AVIF", "HEIF") or opencv.problem())


def _conversion(photo: Photo, loaded: _Loaded, name: str) -> list[Finding]:
    if not loaded.pixels:
        return [Finding(f"{name} cannot take these values, and gives no 8-bit picture. {_AS_SHOWN}", "fault")]
    if not loaded.loss:
        return []
    deed = f"{name} {_LOSSES[loaded.loss].format(share=percent(loaded.share))}."
    levels = np.array(loaded.pixels.convert("L").histogram())
    low, high = np.flatnonzero(levels)[[0, -1]].tolist()
    clipped = loaded.loss == "clipped" and loaded.pixels.tobytes() != photo.image().tobytes()
    if low == high and not photo.image().getcolors(1):
        ruin = "a blank picture" + {0: ", pure black", 255: ", pure white"}.get(low, "")
    elif high < _DARK and (clipped or loaded.loss == "high"):
        ruin = f"a nearly black picture, of levels {low} to {high}"
    elif clipped:
        ruin = f"a picture that is {percent(levels[255] / levels.sum())} pure white"
    else:
        return [Finding(deed, "warning" if loaded.share else "note")]
    remedy = "Lay it over a background first" if loaded.share else "Scale it to 8 bits first"
    return [Finding(f"The model gets {ruin}: {deed} {remedy}.", "fault")]


def _unconverted(original: Original, loader: Loader) -> list[Finding]:
    """What happens to an image that is handed over in its own mode."""
    mode = original.mode
    if loader == "do_convert_rgb" and original.file and "A" in mode:
        return [Finding("Given Image.open(path) and not the path, the processor lays it over white.")]
    if mode == "RGB" or loader not in ("load_image", "pillow") or (original.file and loader == "pillow"):
        return []
    one_channel = mode in ("1", "L", "P", "F") or mode.startswith("I")
    if loader == "pillow":
        who, outcome = "The transforms do not convert", "they or the model raise an error"
    else:
        who, outcome = "The processor's do_convert_rgb is off", "it or the model raises an error"
        outcome += ", unless the torchvision backend takes the raw values for grey" * one_channel
    given = "Image.open(path) and not the path" if original.file else f"this {mode} image as it is"
    after = "" if original.file else ' The tensor here is that of its convert("RGB").'
    return [Finding(f"{who}. Given {given}, {outcome}.{after}", "note" if original.file else "warning")]
