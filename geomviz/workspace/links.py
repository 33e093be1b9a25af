"""A link is a projection of the workspace: image or size, boxes, and every setting that was changed."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

import msgspec

from geomviz.core.errors import InputError, quoted, unknown
from geomviz.core.registry import PAGES
from geomviz.core.result import Finding, strict_json
from geomviz.geometry.boxes import Boxes
from geomviz.pixels import examples
from geomviz.pixels.decode import parse_size
from geomviz.pixels.photo import Photo
from geomviz.workspace.boxes import BoxState
from geomviz.workspace.models import GROUPS, OwnModel
from geomviz.workspace.state import GALLERY, Workspace

Link = Mapping[str, str]

MOST_LINK_BOXES = 60
_MOST_CHARACTERS = 4000  # of one parameter: servers and proxies refuse a long address
_LEFT_OUT = {
    "photo": "The uploaded photo is not part of this link, so its size stands in for it.",
    "boxes": f"This link holds at most {MOST_LINK_BOXES} boxes, so they were left out. Load their file.",
    "shapes": "Polygons, rotated boxes and keypoints are not part of this link, only their upright boxes.",
    "file": "An uploaded file is not part of this link, so an example stands in for it.",
    "text": "Some text was too long for this link, so it was left out. Enter it again.",
}
_NAMES = ("image", "boxes", *GROUPS, "tab")
_NOTES = ("lesson", "without", "served")
_GROUPS = ("model", *PAGES)
_SETTING = re.compile(rf"({'|'.join((*GROUPS, *PAGES))})([-_][a-z]+)?\.")
_TRACKING = re.compile(r"utm_|mc_|_hs|(fb|g|ms|d|y)clid$|(ref|igshid|si)$")
"""What mail and chat programs add to any link."""
_RENAMED = {
    "layout_tensor.": "layout.",
    "compare_map.": "compare.",
    "diagnose.got": "diagnose_tokens.got",
    "diagnose.numbers": "diagnose_boxes.file",
    "diagnose.with_model": "diagnose_boxes.with_model",
    "diagnose_dump.example": "diagnose_tensor.dump",
    "diagnose_dump.compare": "diagnose_tensor.with_model",
}
"""The migration of 0.1's links: the start of a name there, and ours for it."""


class _Box(msgspec.Struct, array_like=True):
    x1: float
    y1: float
    x2: float
    y2: float
    label: str = ""
    score: float | None = None


def link_of(workspace: Workspace, opening: Workspace | None = None) -> dict[str, str]:
    """`opening` is what `geomviz serve` was given: everyone who opens the link finds that there."""
    link, without = {}, left_out(workspace)
    if opening or workspace.photo.key != examples.DEFAULT:
        link["image"] = image_text(workspace.photo)
    if "photo" in without or any(one and one.box_state.origin != "default" for one in (workspace, opening)):
        link["boxes"] = _write_boxes(workspace.boxes) or "[]"
    link |= {name: text for name, text in _texts(workspace).items() if len(text) <= _MOST_CHARACTERS}
    visit = workspace.lesson
    notes = {
        "tab": workspace.tabs.get(workspace.page),
        "lesson": workspace.question if workspace.page == GALLERY else visit and visit.slug,
        "without": ",".join(without),
        "served": ",".join(part for part in without if opening and _is_same(part, workspace, opening)),
    }
    return link | {name: text for name, text in notes.items() if text}


def left_out(workspace: Workspace) -> list[str]:
    """Which parts of what the page shows a link cannot hold."""
    on_tensor = workspace.page == "diagnose" and workspace.settings.get("diagnose.symptom") == "tensor"
    boxes, fit = workspace.boxes, _write_boxes(workspace.boxes) is not None
    shown = {"audit": workspace.dataset, "check": workspace.outputs}
    if workspace.settings.get("diagnose.symptom", "boxes") == "boxes":
        shown["diagnose"] = workspace.truth
    parts = {
        "photo": not (workspace.is_example or workspace.photo.stand_in),
        "boxes": not fit,
        "shapes": fit and len(boxes.shapes) > 0,
        "file": workspace.dump if on_tensor else shown.get(workspace.page),
        "text": any(len(text) > _MOST_CHARACTERS for text in _texts(workspace).values()),
    }
    return [part for part, is_left_out in parts.items() if is_left_out]


def not_in_link(workspace: Workspace, opening: Workspace | None = None) -> list[str]:
    """All that whoever opens the link will lack, on any page, in words."""
    parts, state = left_out(workspace), workspace.box_state
    words = {
        "photo": f"your photo (only its size, {image_text(workspace.photo)}, is in it)",
        "boxes": f"the boxes (they are more than the {MOST_LINK_BOXES} that fit, or their labels too long)",
        "shapes": "polygons, rotated boxes and keypoints",
        "text": f"any text or pipeline of more than {_MOST_CHARACTERS:,} characters",
    }
    lacking = [p for p in words if p in parts and not (opening and _is_same(p, workspace, opening))]
    files = [state.waiting.file] if state.waiting else []
    files += workspace.waiting_config.files if workspace.waiting_config else ()
    has_files = not (opening and _is_same("file", workspace, opening))
    return [
        *(words[part] for part in lacking),
        *([f"the file {state.source.file.name} itself"] if state.source and "boxes" not in parts else []),
        *(file.name for file in files),
        *(["the data set"] if workspace.dataset and has_files else []),
        *(["the tensor dump"] if workspace.dump and has_files else []),
        *(["the file of ground truth"] if workspace.truth and has_files else []),
        *(["the outputs to check"] if workspace.outputs and has_files else []),
    ]


def _texts(workspace: Workspace) -> dict[str, str]:
    return {**{group: own.pipeline for group, own in workspace.models.items()}, **workspace.settings}


def _is_same(part: str, workspace: Workspace, opening: Workspace) -> bool:
    return {
        "photo": workspace.photo is opening.photo,
        "file": all(
            getattr(workspace, n) == getattr(opening, n) for n in ("dump", "dataset", "outputs", "truth")
        ),
        "text": _long_texts(workspace) == _long_texts(opening),
    }.get(part, workspace.boxes is opening.boxes)


def _long_texts(workspace: Workspace) -> dict[str, str]:
    return {name: text for name, text in _texts(workspace).items() if len(text) > _MOST_CHARACTERS}


def without_tracking(link: Link) -> dict[str, str]:
    return {name: text for name, text in link.items() if not _TRACKING.match(name)}


def holds_a_view(link: Link) -> bool:
    return any(name in _NAMES or _SETTING.match(name) for name in link if name != "tab")


def follow(
    link: Link, page: str, opening: Workspace | None = None, own: Workspace | None = None
) -> tuple[Workspace, list[Finding]]:
    """The link's view. Each bad parameter gets a message, and the others still apply.

    What the link leaves out is taken from the `opening` workspace, or from the tab's `own`, if it is theirs.
    """
    start = opening or Workspace()
    holder = own or start
    workspace = replace(
        start, settings={}, models={}, tabs={}, page=page, dataset=holder.dataset, dump=holder.dump
    ).with_outputs(holder.outputs)
    workspace = workspace.with_truth(None if "diagnose_boxes.truth" in link else holder.truth)
    missing, rest = set(link.get("without", "").split(",")), dict(link)
    for donor, parts in ((own, missing), (opening, missing & set(link.get("served", "").split(",")))):
        if donor and link.get("image", image_text(start.photo)) == image_text(donor.photo):
            workspace, found = _completed(workspace, replace(donor, page=page), parts, rest)
            missing = missing - found
            break
    if page == "pyramid" and holds_a_view(link) and not {"pyramid.mode", "pyramid.head", "model"} & {*link}:
        rest["pyramid.mode"] = "image"  # the only pyramid of 0.1
    notices = [Finding(said) for part, said in _LEFT_OUT.items() if part in missing]
    for name in sorted(rest, key=lambda name: (name != "image", "." in name)):
        try:
            workspace = workspace if name in _NOTES else with_parameter(workspace, name, rest[name])
        except InputError as error:
            notices.append(Finding(str(error), "fault"))
    if "diagnose_tensor.dump" in workspace.settings:
        workspace = replace(workspace, dump=None)
    return workspace, notices


def _completed(
    workspace: Workspace, donor: Workspace, wanted: set[str], rest: dict[str, str]
) -> tuple[Workspace, set[str]]:
    """With the parts of the donor that the link stands for, which are taken out of `rest`."""
    lacks = set(left_out(donor))
    found = wanted & lacks
    if "photo" not in lacks - found:
        state = workspace.box_state if workspace.photo is donor.photo else BoxState.default(donor.photo)
        if "boxes" not in lacks - found and rest.get("boxes") == link_of(donor).get("boxes"):
            state = donor.box_state
            rest.pop("boxes", None)
        workspace = replace(workspace, photo=donor.photo, photo_file=donor.photo_file, box_state=state)
        rest.pop("image", None)
    if workspace.box_state is not donor.box_state:
        found -= {"boxes", "shapes"}
    if "text" in found:
        rest |= _long_texts(donor) | rest
    for group, model in donor.models.items():
        if rest.get(group) == model.pipeline:
            workspace = workspace.with_model(group, model)
            del rest[group]
    return workspace, found


def with_parameter(workspace: Workspace, name: str, text: str) -> Workspace:
    if name == "image":
        return workspace.with_photo(photo_named(text))
    if name == "boxes":
        return replace(workspace, box_state=BoxState.linked(_read_boxes(text), workspace.photo))
    if name == "tab":
        return workspace.with_tab(text)
    if name in GROUPS:
        return workspace.with_model(name, OwnModel.of_pipeline(text) if text.startswith("{") else text)
    if _SETTING.match(name):
        return replace(workspace, settings={**workspace.settings, _migrated(name): text})
    raise unknown("link parameter", name, [*_NAMES, "lesson", *(f"{group}.NAME" for group in _GROUPS)])


def _migrated(name: str) -> str:
    return next((new + name.removeprefix(old) for old, new in _RENAMED.items() if name.startswith(old)), name)


def photo_named(text: str) -> Photo:
    """A size or an example. Text from the browser is never taken for a path."""
    if size := parse_size(text):
        return Photo.of_size(*size)
    if text.startswith(examples.PREFIX):
        return examples.photo(text)
    raise InputError(f"The image {quoted(text)} is neither a size nor an example. Write a size as 640x480.")


def image_text(photo: Photo) -> str:
    return photo.name if photo.key.startswith(examples.PREFIX) else "{}x{}".format(*photo.size)


def _write_boxes(boxes: Boxes) -> str | None:
    """None if they are too many for a link."""
    if len(boxes) > MOST_LINK_BOXES:
        return None
    rows = [
        [*(int(n) if n.is_integer() else n for n in xyxy), label, *([] if math.isnan(score) else [score])]
        for xyxy, label, score in zip(boxes.xyxy.tolist(), boxes.labels, boxes.scores.tolist(), strict=True)
    ]
    text = strict_json(rows).decode()
    return text if len(text) <= _MOST_CHARACTERS else None


def _read_boxes(text: str) -> Boxes:
    try:
        rows = msgspec.json.decode(text, type=list[_Box])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f'The link\'s boxes must be like [[10,20,50,80,"label"]]: {error}.') from error
    return Boxes.of(
        [(box.x1, box.y1, box.x2, box.y2) for box in rows],
        [box.label for box in rows],
        [math.nan if box.score is None else box.score for box in rows],
    )
