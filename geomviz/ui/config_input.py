"""The config that the user deploys: opened, pasted, or fetched from the Hub."""

from dataclasses import replace
from functools import partial

import streamlit as st

from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.formats.configs.huggingface import CLASSES, UnnamedClass
from geomviz.formats.models import hub_recipe
from geomviz.recipes.families.exported import UnknownSize
from geomviz.recipes.origins import CLASS_KEY
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.exposure import is_private
from geomviz.ui.session import current
from geomviz.ui.tab.component import door
from geomviz.ui.widgets import bound, say
from geomviz.workspace.configs import with_configs
from geomviz.workspace.models import PASTED_CONFIG, OwnModel, WaitingConfig


def config_input(chosen: ChosenModel) -> None:
    session, group = current(), chosen.group
    own, waiting = session.workspace.models.get(group), session.workspace.waiting_config
    files = waiting.files if waiting and waiting.group == group else own.recipe.files if own else ()
    text = next((file.data.decode(errors="replace") for file in files if file.name == PASTED_CONFIG), "")

    def pasted(text: str) -> None:
        if text.strip():
            session.change(with_configs, group, [File(PASTED_CONFIG, text.encode(errors="replace"))])

    def fetched(hub_id: str) -> None:
        if hub_id.strip():
            try:
                chosen.choose(OwnModel.of(hub_recipe(hub_id, is_private())))
            except UnnamedClass:
                from geomviz.formats.configs.hub import files_on_hub

                session.change(with_configs, group, files_on_hub(hub_id, is_private()))

    with st.container(width=440):
        door("Open config files or a pipeline", group)
        st.caption(
            "Of transformers, timm, open_clip, Ultralytics, MMDetection or MMYOLO (with its `_base_` files), "
            "DeepStream, PaddleDetection, PaddleOCR or MLC LLM; or an ONNX file, whose weights are not sent."
        )
        st.text_area(
            "Or paste a config, or a printed torchvision transform",
            **bound(f"config-text-{group}", text, pasted),
        )
        st.text_input(
            "Or a Hugging Face model id or URL",
            placeholder="microsoft/resnet-50",
            help="Fetches only the small config files from huggingface.co, when you press Enter. "
            "For a revision and a subfolder, write owner/name@revision/subfolder.",
            **bound(f"config-hub-{group}", own.recipe.name if own and not own.recipe.files else "", fetched),
        )


def config_question(waiting: WaitingConfig) -> None:
    """Why the config is not in use, with the choice that would settle it."""
    session = current()

    def given(key: str, value: str | None) -> None:
        session.change(with_configs, waiting.group, waiting.files, **{key: value or ""})

    with st.container(key="config-question", border=True, horizontal=True, vertical_alignment="bottom"):
        if isinstance(waiting.problem, UnnamedClass):
            label = "This config names no class. Which image processor is it for?"
            st.selectbox(
                label,
                CLASSES,
                index=None,
                width=420,
                **bound("config-class", None, partial(given, CLASS_KEY)),
            )
        else:
            say(Finding(str(waiting.problem), "fault"))
        if isinstance(size := waiting.problem, UnknownSize):
            binding = bound("config-size", "", partial(given, size.key))
            st.text_input(size.key, placeholder=size.example, width=160, **binding)
        st.button(
            "Keep my model", on_click=partial(session.change, replace, waiting_config=None), type="tertiary"
        )
