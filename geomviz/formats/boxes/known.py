"""The table of box formats. It gives the values of `format`, their titles, and their readers."""

from collections.abc import Callable, Iterable
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from geomviz.formats.boxes.content import Content
    from geomviz.formats.boxes.raw import Raw
    from geomviz.formats.boxes.reading import Reading


class Reader(NamedTuple):
    claims: Callable[["Content"], bool]
    """Whether the content has what the format requires. It must be cheap for content of other kinds."""
    read: Callable[["Content", "Reading"], "Raw"]
    read_together: Callable[[Iterable["Content"]], "Raw"] | None = None
    """For a format with a file for each image: many, as `joined` would give them.

    It raises `InputError` if one is faulty, or if they must be read apart.
    """


class KnownFormat(NamedTuple):
    title: str
    reader: str = ""
    """Its `Reader` as module:NAME, imported when needed. A generic format has none, and claims nothing."""
    unmarked: bool = False
    """It is plain lines with no mark of their own, so a user who names it is believed."""


FORMATS = {
    "coco": KnownFormat("COCO", "readers.coco:COCO"),
    "yolo": KnownFormat("YOLO", "yolo:YOLO", unmarked=True),
    "voc": KnownFormat("Pascal VOC", "voc:VOC"),
    "labelme": KnownFormat("LabelMe", "readers.labelme:LABELME"),
    "cvat": KnownFormat("CVAT", "readers.cvat:CVAT"),
    "label-studio": KnownFormat("Label Studio", "readers.label_studio:LABEL_STUDIO"),
    "vott": KnownFormat("VoTT", "readers.vott:VOTT"),
    "kitti": KnownFormat("KITTI", "readers.benchmarks:KITTI", unmarked=True),
    "dota": KnownFormat("DOTA", "readers.benchmarks:DOTA", unmarked=True),
    "mot": KnownFormat("MOT", "readers.mot:MOT", unmarked=True),
    "keras": KnownFormat("YOLO Keras text", "readers.benchmarks:KERAS"),
    "wider-face": KnownFormat("WIDER FACE", "readers.people:WIDER_FACE"),
    "crowdhuman": KnownFormat("CrowdHuman", "readers.people:CROWDHUMAN"),
    "mtcnn": KnownFormat("MTCNN's faces", "readers.people:MTCNN"),
    "ultralytics": KnownFormat("an Ultralytics printout", "readers.ultralytics:PRINTOUT"),
    "tesseract": KnownFormat("Tesseract's boxes", "readers.documents:TESSERACT", unmarked=True),
    "paddleocr": KnownFormat("PaddleOCR labels", "readers.documents:PADDLEOCR"),
    "docling": KnownFormat("Docling", "readers.documents:DOCLING"),
    "layoutparser": KnownFormat("LayoutParser", "readers.documents:LAYOUTPARSER"),
    "google-vision": KnownFormat("Google Vision", "readers.services:GOOGLE_VISION"),
    "aws": KnownFormat("Amazon Rekognition or Textract", "readers.services:AWS"),
    "geomviz": KnownFormat("boxes from geomviz", "readers.own:OWN"),
    "qwen": KnownFormat("a Qwen reply"),
    "gemini": KnownFormat("a Gemini reply"),
    "paligemma": KnownFormat("a PaliGemma reply"),
    "csv": KnownFormat("a table"),
    "records": KnownFormat("records"),
    "numbers": KnownFormat("a list of numbers"),
}


@cache
def reader_of(format: str) -> Reader | None:
    place = FORMATS[format].reader
    return resolve_name(f"{__package__}.{place}") if place else None
