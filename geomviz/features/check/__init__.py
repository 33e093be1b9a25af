"""Check: whether a port, or a changed config, gives the model the same tensor at every size that matters."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, TypedDict, Unpack, overload

from geomviz.core.errors import InputError, spelt
from geomviz.core.files import PathLike
from geomviz.core.result import Finding
from geomviz.core.settings import Option
from geomviz.core.signature import FileOut, Input, Pairs, feature
from geomviz.features.check.figure import check_scene, source_scene
from geomviz.features.check.outputs import Outputs, folder_of_outputs, save_images
from geomviz.features.check.result import Check, WrittenImages
from geomviz.features.check.run import Schedule, run_check
from geomviz.features.check.subjects import Model, Subject
from geomviz.features.check.trials import Bench
from geomviz.figures.report import Report
from geomviz.formats.models import ModelLike, load_recipe
from geomviz.measuring.recipe import Measured, MeasuredRecipe
from geomviz.recipes.recipe import Recipe


class _Options(TypedDict, total=False):
    settings: Pairs
    limit: int


class _Checking(_Options, total=False):
    set_candidate: Pairs
    exact: bool
    show: int


@overload
def check(reference: ModelLike, candidate: ModelLike, **rest: Unpack[_Checking]) -> Report[Check]: ...
@overload
def check(
    reference: ModelLike, *, write_images: PathLike, **rest: Unpack[_Options]
) -> Report[WrittenImages]: ...
@feature
def check(
    reference: ModelLike,
    candidate: ModelLike | None = None,
    *,
    settings: Pairs = None,
    set_candidate: Pairs = None,
    exact: bool = False,
    limit: Annotated[int, Option(low=1, high=2000, label="Most sizes", advanced=True)] = 200,
    show: Annotated[int, Option(low=1, high=13, label="Difference to draw")] = 1,
    write_images: Annotated[FileOut, Input("file", "FOLDER")] = None,
) -> Report[Check | WrittenImages]:
    """Whether a port gives the same tensor as its reference, at every size that matters.

    Args:
        reference: The model that is right: a preset, a config, a saved pipeline, a Hub id, or code.
        candidate: The model to check, or a folder or zip of its outputs for the test images.
        settings: Overrides of the reference's settings. timeout and seed go to whichever model is code.
        set_candidate: Overrides of the candidate's settings.
        exact: Also fail the same filter with other rounding.
        limit: The most sizes to try. The most telling come first.
        show: Which difference the figure shows.
        write_images: Write the test images to this folder, for a candidate that runs elsewhere.

    Example:
        >>> result = gv.check("yolo", "yolo", set_candidate={"padding_value": 0}).result
        >>> result.passed, result.differences[0].step
        (False, 'pad-value')
    """
    if (candidate is None) == (write_images is None):
        images = spelt("write_images", "FOLDER")
        raise InputError(f"Give either a candidate to check, or {images} for one that runs elsewhere.")
    outputs, first = folder_of_outputs(candidate), load_recipe(reference)
    second = None if outputs or candidate is None else load_recipe(candidate)
    if set_candidate and not second:
        raise InputError("The candidate's settings need a candidate that is a model. Leave them out.")
    first, second = _with_settings(first, second, settings or {}, set_candidate or {})
    schedule, model = Schedule.of(first, second, limit), Model(first)
    if write_images is not None:
        return _written(schedule, write_images)
    subject: Subject = Outputs(*outputs, model, schedule.cases) if outputs else Model(second or first)
    result = run_check(Bench(model, subject, exact), schedule)
    return Report(result, partial(check_scene, result, show))


def _with_settings(
    reference: Recipe, candidate: Recipe | None, settings: Mapping[str, Any], own: Mapping[str, Any]
) -> tuple[Recipe, Recipe | None]:
    if isinstance(candidate, MeasuredRecipe):
        running = {key: value for key, value in settings.items() if key in Measured.declared()}
        own = running | dict(own)
        if not isinstance(reference, MeasuredRecipe):
            settings = {key: value for key, value in settings.items() if key not in running}
    return reference.with_settings(**settings), candidate and candidate.with_settings(**own)


def _written(schedule: Schedule, folder: PathLike) -> Report[WrittenImages]:
    cases, name = schedule.cases, schedule.cases[0].name
    save_images(cases, folder)
    advice = Finding(
        f"Run your code on each, and save its tensor under the same name: {name}.npy, "
        f"or raw bytes as {name}.bin. Then give the folder of outputs as the candidate, "
        "with the same reference, settings and limit."
    )
    result = WrittenImages(findings=(advice, *schedule.findings), folder=os.fspath(folder), cases=cases)
    return Report(result, partial(source_scene, cases[0]))
