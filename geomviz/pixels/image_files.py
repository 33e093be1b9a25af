"""Image files: their headers alone, or their pixels, upright and in 8-bit RGB."""

import hashlib
import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType
from typing import Any, BinaryIO

from PIL import (
    AvifImagePlugin,
    BmpImagePlugin,
    ExifTags,
    GifImagePlugin,
    Image,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)
from PIL.Image import Transpose
from PIL.ImageFile import ImageFile

from geomviz.core.errors import InputError
from geomviz.core.files import File, PathLike, reading
from geomviz.core.limits import MAX_IMAGE_PIXELS, check_image_size
from geomviz.core.result import Finding
from geomviz.core.words import size_text
from geomviz.pixels.colour import as_rgb
from geomviz.pixels.jpeg_size import plain_jpeg_size
from geomviz.pixels.photo import (
    TURNED_BY_READER,
    Original,
    Photo,
    lift_pillow_limit,
    preview_size,
    turned_size,
)

_READERS: tuple[type[ImageFile], ...] = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    WebPImagePlugin.WebPImageFile,
    TiffImagePlugin.TiffImageFile,
    BmpImagePlugin.BmpImageFile,
    GifImagePlugin.GifImageFile,
    AvifImagePlugin.AvifImageFile,
)
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"hevm", b"hevs", b"mif1", b"msf1")
TURNS = {
    2: (Transpose.FLIP_LEFT_RIGHT, "mirrored left to right"),
    3: (Transpose.ROTATE_180, "turned by 180°"),
    4: (Transpose.FLIP_TOP_BOTTOM, "mirrored top to bottom"),
    5: (Transpose.TRANSPOSE, "mirrored about its main diagonal"),
    6: (Transpose.ROTATE_270, "turned 90° clockwise"),
    7: (Transpose.TRANSVERSE, "mirrored about its other diagonal"),
    8: (Transpose.ROTATE_90, "turned 90° anticlockwise"),
}
_END_MARKS: dict[str | None, bytes] = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_Box = tuple[float, float, float, float]

# Pillow warns of damaged tags and carries on. Either the picture is whole, or the file is refused.
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")
logging.getLogger("PIL.TiffImagePlugin").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Header:
    format: str
    size: tuple[int, int]
    """Width and height, upright."""
    orientation: int
    """The EXIF orientation; 1 is none."""
    truncated: bool = False
    """Whether a JPEG or PNG lacks the mark that ends it. Only `probe` looks."""
    deep_grey: bool = False
    """Whether it has one channel of more than 8 bits, on which loaders differ most."""

    @property
    def stored_size(self) -> tuple[int, int]:
        return turned_size(self.size, self.orientation)


def probe(source: PathLike | File) -> Header:
    """What a file's header and last bytes say. No pixel is decoded, so damage between them goes unnoticed."""
    name = source.name if isinstance(source, File) else str(source)
    content = io.BytesIO(source.data) if isinstance(source, File) else reading(source)
    with content as stream:
        if plain := plain_jpeg_size(stream):
            size, orientation = plain
            check_image_size(*size, name)
            return Header("JPEG", turned_size(size, orientation), orientation, _is_truncated("JPEG", stream))
        stream.seek(0)
        with _opened(stream, name) as image:
            truncated = _is_truncated(image.format, stream)
            header = _header(image, stream)
            return replace(header, truncated=True) if truncated else header


def _is_truncated(format: str | None, stream: BinaryIO) -> bool:
    """The stream must stand where the reader left it: at the pixels, past any thumbnail with its own end."""
    if (mark := _END_MARKS.get(format)) is None:
        return False
    start = stream.tell()
    stream.seek(-len(mark), io.SEEK_END)
    if stream.read() == mark:
        return False
    # Motion photos, makers' notes and padding follow the end. The mark cannot occur among a JPEG's pixels.
    stream.seek(start)
    seen = b""
    while block := stream.read(2**20):
        if mark in (seen := seen[-len(mark) :] + block):
            return False
    return True


def read_photo(file: File) -> Photo:
    """Decodes at once, so that a damaged file is refused here; a large JPEG only at screen size."""
    stream = io.BytesIO(file.data)
    with _opened(stream, file.name) as image:
        header = _header(image, stream)
        findings = [*_orientation_findings(header), *_file_findings(image, file)]
        bits, draft = _sample_bits(image, file), _draft(image, header)
        pixels, conversions = _decoded(image)
    decoder = _Decoder(file, header, (pixels, draft))
    return Photo(
        file.name,
        header.size,
        decoder.whole,
        header.orientation,
        (*findings, *conversions),
        key=hashlib.sha256(file.data).hexdigest(),
        load_preview=decoder.preview if draft else None,
        original=Original(
            decoder.unconverted, image.mode, image.has_transparency_data, bits, file, header.format
        ),
    )


@dataclass
class _Decoder:
    file: File
    header: Header
    ready: tuple[Image.Image, _Box | None] | None = None
    """The pixels decoded on reading, with their `_draft`. They are let go once Photo has used them."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _Decoder, (self.file, self.header)

    def whole(self) -> Image.Image:
        return _upright(self._take(reduced=False)[0], self.header)

    def unconverted(self) -> Image.Image:
        with _opened(io.BytesIO(self.file.data), self.file.name) as image:
            return _upright(image.copy(), self.header)

    def preview(self) -> Image.Image:
        pixels, box = self._take(reduced=True)
        size = preview_size(self.header.stored_size)
        return _upright(pixels.resize(size, Image.Resampling.BILINEAR, box), self.header)

    def _take(self, reduced: bool) -> tuple[Image.Image, _Box | None]:
        if (ready := self.ready) and bool(ready[1]) == reduced:
            self.ready = None
            return ready
        with _opened(io.BytesIO(self.file.data), self.file.name) as image:
            box = _draft(image, self.header) if reduced else None
            return _decoded(image)[0], box


def _draft(image: ImageFile, header: Header) -> _Box | None:
    """Sets a large JPEG to decode at about screen size, and gives the part of that which is picture."""
    draft = image.draft(None, preview_size(header.stored_size)) if header.format == "JPEG" else None
    return draft[1] if draft and image.size != header.stored_size else None


def orientation_of(image: Image.Image) -> int:
    """The orientation in the EXIF or XMP data read so far; 1 if it is absent or unreadable."""
    with suppress(Exception):
        # Not the image's own method: a PNG's decodes every pixel first.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
        if orientation in TURNS:
            return int(orientation)
    return 1


@contextmanager
def decoding(name: str, kind: str = "image") -> Iterator[None]:
    """Makes a refusal of any failure: decoders raise a dozen kinds of exception for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except (Image.DecompressionBombError, MemoryError) as error:
        raise InputError(
            f"{name} is too large to decode; the limit is {MAX_IMAGE_PIXELS // 10**6} megapixels. "
            "Use a smaller one."
        ) from error
    except Exception as error:
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"{name} is a truncated or damaged {kind} file ({cause}). Copy or export it again."
        ) from error


@contextmanager
def _opened(stream: BinaryIO, name: str) -> Iterator[ImageFile]:
    lift_pillow_limit()
    reader = _reader_for(stream.read(64), name)
    with decoding(name, reader.format or "image"):
        stream.seek(0)
        image = reader(stream)
        check_image_size(*image.size, name)
        yield image


def heif_plugin(name: str) -> ModuleType:
    """pi-heif is pillow-heif without its encoder, and so without GPL code. It ends with Python 3.14."""
    for module in ("pi_heif", "pillow_heif"):
        with suppress(ModuleNotFoundError):
            return import_module(module)
    raise InputError(f"{name} is HEIC, for which no decoder is installed. Add one: pip install pillow-heif")


def _reader_for(start: bytes, name: str) -> type[ImageFile]:
    """By content, and among our formats only: `Image.open` would try dozens, some by other programs."""
    if start[4:8] == b"ftyp" and start[8:12] in _HEIF_BRANDS and b"avif" not in start:
        return heif_plugin(name).HeifImageFile  # type: ignore[no-any-return]
    for reader in _READERS:
        accepts = Image.OPEN[reader.format or ""][1]
        if accepts and accepts(start) is True:
            return reader
    problem = "is not an image in a known format" if start else "is empty"
    raise InputError(f"{name} {problem}. Use a JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF or HEIC file.")


def _header(image: ImageFile, stream: BinaryIO) -> Header:
    if image.format == "PNG":
        image.info.update(_png_metadata(stream))
    orientation = orientation_of(image)
    if image.format == "HEIF" and image.info.get("original_orientation") in TURNS:
        orientation = image.info["original_orientation"]
    size = image.size if image.format in TURNED_BY_READER else turned_size(image.size, orientation)
    return Header(image.format or "", size, orientation, deep_grey=image.mode.startswith(("I", "F")))


def _png_metadata(stream: BinaryIO) -> dict[str | tuple[int, int], object]:
    """A PNG may keep its orientation after its pixels, so this steps over them."""
    chunks = PngImagePlugin.PngStream(stream)
    stream.seek(8)
    with suppress(Exception):
        while (chunk := chunks.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in (b"eXIf", b"tEXt", b"zTXt", b"iTXt"):
                chunks.call(kind, start, length)
            stream.seek(start + length + 4)
    return chunks.im_info


def _decoded(image: ImageFile) -> tuple[Image.Image, list[Finding]]:
    image.load()
    pixels, findings = as_rgb(image)
    pixels = pixels._new(pixels.im)  # No copy, and no longer the reader, which keeps its own state in `info`.
    pixels.info = {}  # or a browser would apply the orientation and the colour profile to our copy
    return pixels, findings


def _upright(pixels: Image.Image, header: Header) -> Image.Image:
    if header.orientation == 1 or header.format in TURNED_BY_READER:
        return pixels
    return pixels.transpose(TURNS[header.orientation][0])


def _orientation_findings(header: Header) -> Iterator[Finding]:
    if header.orientation != 1:
        others = (
            f"Pillow's {header.format} reader does this itself, so do not turn it again."
            if header.format in TURNED_BY_READER
            else "Pillow's Image.open leaves it as stored; most viewers and transformers' load_image turn it."
        )
        yield Finding(
            f"By EXIF orientation {header.orientation}, the stored {size_text(header.stored_size)} image is "
            f"shown {TURNS[header.orientation][1]}. {others}"
        )


def _file_findings(image: ImageFile, file: File) -> Iterator[Finding]:
    """What Pillow's reader leaves out without a word."""
    if image.mode.startswith(("RGB", "LA", "CMYK")) and (bits := _sample_bits(image, file)) > 8:
        yield Finding(f"The {bits}-bit colour is scaled to 8-bit, as Pillow and cv2.imread do.")
    if getattr(image, "is_animated", False):
        yield Finding("The file holds several frames or pages; only the first is used.")
    profile = image.info.get("icc_profile")
    is_foreign = isinstance(profile, bytes) and b"sRGB" not in profile.replace(b"\0", b"")
    if is_foreign and image.mode.startswith("RGB"):
        yield Finding(
            "The colour profile is not sRGB and is ignored, as by Pillow and OpenCV. "
            "A photo viewer shows other colours."
        )


def _sample_bits(image: ImageFile, file: File) -> int:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return int(max(image.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, (8,))))
    return file.data[24] if image.format == "PNG" else int(image.info.get("bit_depth", 8))
