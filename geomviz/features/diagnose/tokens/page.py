"""Image tokens and features do not match."""

from contextlib import suppress
from functools import partial

import streamlit as st

from geomviz.core.errors import InputError
from geomviz.core.words import percent, size_text
from geomviz.features.diagnose.tokens import diagnose_tokens
from geomviz.features.diagnose.tokens.causes import Cause
from geomviz.features.diagnose.tokens.message import read_message
from geomviz.pixels import examples
from geomviz.recipes.recipe import Recipe
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.widgets import bound

SYMPTOM = "Image tokens and features do not match"
_MOST_CHARACTERS = 1500


def page() -> None:
    sentence = "The two counts side by side, and what would make them differ."
    session, frame = current(), Frame(diagnose_tokens, sentence, own=["with_image"])
    photo, message = session.photo, frame.controls.container(gap="xsmall")
    recipe = frame.model(default="qwen2.5-vl")
    got = frame.form.text("got") or _example(recipe, photo.size)
    binding = bound("got", got, partial(frame.form.set, "got"))
    message.text_area("The error message, or the other count", height=96, **binding)
    chosen = frame.form.text("with_image")
    with_image = (
        chosen == "true" if chosen else photo.key != examples.DEFAULT or _is_about(got, recipe, photo.size)
    )
    binding = bound("diagnose_tokens.with_image", with_image, partial(frame.form.set, "with_image"))
    message.toggle(
        f"The image was {size_text(photo.size)}", help="Turn it off if its size is unknown.", **binding
    )
    with message:
        frame.form.widgets(["batch"])
    call = frame.call(got=_gist(got), image=photo if with_image else None)
    key = (with_image and photo.key, frame.form["batch"], recipe, got)
    frame.show(
        call,
        report=partial(session.cached, "diagnose tokens", key, call.run),
        tabs=lambda report: {"Causes": partial(_causes, report.result.causes)},
        first_tab="Causes",
    )


def _gist(log: str) -> str:
    """What generated code needs of a long log. The workspace keeps all of it."""
    with suppress(InputError):
        return read_message(log).text if len(log) > _MOST_CHARACTERS else log
    return log


def _is_about(got: str, recipe: Recipe, size: tuple[int, int]) -> bool:
    """Whether a message can be about the opening photo, which the user did not choose."""
    with suppress(InputError):
        message, tokens = read_message(got), int(recipe.plan([size]).tokens[0])
        return not message.sided or any(count.tokens == tokens for count in message.counts)
    return True


def _example(recipe: Recipe, size: tuple[int, int]) -> str:
    """The error that comes of giving the prompt's processor a smaller image than the encoder's."""
    features, tokens = recipe.plan([size, (size[0] * 3 // 4 + 1, size[1] * 3 // 4 + 1)]).tokens.tolist()
    tokens = tokens if tokens != features else 2 * features
    return f"Image features and image tokens do not match, tokens: {tokens}, features: {features}"


def _causes(causes: tuple[Cause, ...]) -> None:
    st.caption(
        "The likeliest first. The rest of 100% is none of these." if causes else "There is no cause to list."
    )
    for number, cause in enumerate(causes, 1):
        st.text(f"{number}. ({percent(cause.probability)}) {cause.text}")
        if fix := cause.fix():
            st.code(fix, "python")
