"""Image tokens and features do not match."""

from functools import partial

import streamlit as st

from geomviz.features.diagnose.tokens import diagnose_tokens
from geomviz.features.diagnose.tokens.diagnosis import Cause
from geomviz.features.diagnose.tokens.message import read_counts
from geomviz.recipes.recipe import Recipe
from geomviz.ui.frame import Frame
from geomviz.ui.session import current
from geomviz.ui.widgets import Form, bound

SYMPTOM = "Image tokens and features do not match"
_MOST_CHARACTERS = 1500


def page() -> None:
    sentence = "The tokens that this image should cost, beside what would give the other count."
    session, frame = current(), Frame(diagnose_tokens, sentence)
    message = frame.controls.container()
    recipe = frame.model(default="qwen2.5-vl")
    got = frame.form.text("got") or _example(recipe, session.photo.size)
    message.text_area(
        "The other count, or the error message", height=96, **bound("got", got, partial(_keep, frame.form))
    )
    call = frame.call(got=got)
    frame.show(
        call,
        report=partial(session.cached, "diagnose tokens", (session.photo.key, recipe, got), call.run),
        tabs=lambda report: {"Causes": partial(_causes, report.result.causes)},
        first_tab="Causes",
    )


def _keep(form: Form, text: str) -> None:
    """A log too long for a link is cut down to its counts."""
    if len(text) > _MOST_CHARACTERS:
        text = " against ".join(str(count.tokens) for count in read_counts(text))
    form.set("got", text)


def _example(recipe: Recipe, size: tuple[int, int]) -> str:
    """The error that comes of giving the prompt's processor a smaller image than the encoder's."""
    features, tokens = recipe.plan([size, (size[0] * 3 // 4 + 1, size[1] * 3 // 4 + 1)]).tokens.tolist()
    tokens = tokens if tokens != features else 2 * features
    return f"Image features and image tokens do not match, tokens: {tokens}, features: {features}"


def _causes(causes: tuple[Cause, ...]) -> None:
    st.caption("The likeliest first, each with its fix." if causes else "There is no cause to list.")
    for number, cause in enumerate(causes, 1):
        st.text(f"{number}. {cause.text}")
        if fix := cause.fix():
            st.code(fix, "python")
