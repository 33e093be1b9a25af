"""A zip of label files as one box file, such as geomviz saves for YOLO and VOC."""

from collections.abc import Callable
from dataclasses import replace

from geomviz.core.errors import InputError
from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.core.words import count, listed
from geomviz.formats.boxes.fields import IMAGE_FILE
from geomviz.formats.boxes.match import base_name
from geomviz.formats.boxes.merge import joined
from geomviz.formats.boxes.names import USUAL_NAME, agreed_names
from geomviz.formats.boxes.raw import Raw
from geomviz.formats.boxes.reading import Reading
from geomviz.formats.folders import LABEL_SUFFIXES, as_file, suffix_of, unzipped


def read_archive(file: File, reading: Reading, read: Callable[[File, Reading], Raw]) -> Raw:
    """All its label files must be readable and of one format. An audit is for a whole data set."""
    folder = {name: source for name, source in unzipped(file).items() if not _is_hidden(name)}
    names = [as_file(name, folder[name]) for name in folder if USUAL_NAME.fullmatch(base_name(name))]
    others = sorted(folder.keys() - {one.name for one in names})
    labels = [as_file(name, folder[name]) for name in others if suffix_of(name) in LABEL_SUFFIXES]
    if not labels or any(one.data.startswith(b"PK\3\4") for one in labels):
        raise InputError(f"{file.name} is no zip of label files. Give a box file, or a zip of them.")
    empty = replace(reading, format="yolo", columns="")
    try:
        raws = [read(one, reading if one.data.strip() else empty) for one in labels]
    except InputError as error:
        if type(error) is not InputError:
            raise
        raise InputError(
            f"In {file.name}: {error} An audit reads the rest of a data set all the same."
        ) from error
    # A file without boxes says nothing of the format.
    filled = [raw for raw in raws if len(raw.boxes)] or raws
    if len({raw.reading for raw in filled}) > 1:
        raise InputError(
            f"{file.name} holds label files of several kinds. Give one of them, or audit the zip."
        )
    raws = [replace(raw, reading=filled[0].reading) for raw in raws]
    images = _images_of([one.name for one in labels], others)
    raws = [
        replace(raw, image_names=(images[raw.name],))
        if raw.image_names == ("",) and raw.name in images
        else raw
        for raw in raws
    ]
    raw = replace(joined(raws), name=file.name)
    classes = agreed_names(names, reading.encoding)
    passed_over = [name for name in others if suffix_of(name) not in LABEL_SUFFIXES]
    if passed_over := passed_over + [one.name for one in names if not classes]:
        text = f"Of {file.name}, {count(len(passed_over), 'file is', 'files are')} not used"
        raw = replace(raw, findings=(*raw.findings, Finding(f"{text}: {listed(passed_over, 3)}.")))
    return classes.applied(raw) if classes else raw


def _images_of(labels: list[str], members: list[str]) -> dict[str, str]:
    """For each label file, the image of its stem beside it or under `images`. Folders stay if needed."""

    def key(name: str) -> tuple[str, ...]:
        return tuple(part for part in name.rpartition(".")[0].split("/") if part not in ("images", "labels"))

    images = {key(name): name for name in members if IMAGE_FILE.search(name)}
    paths = {name: images[key(name)] for name in labels if key(name) in images}
    short = {name: path.rpartition("/")[2] for name, path in paths.items()}
    return short if len(set(short.values())) == len(short) else paths


def _is_hidden(name: str) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in name.split("/"))
