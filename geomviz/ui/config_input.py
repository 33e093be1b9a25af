"""The config that the user deploys: opened, pasted, or fetched from the Hub."""

from dataclasses import replace
from functools import partial

import streamlit as st

from geomviz.core.files import File
from geomviz.core.result import Finding
from geomviz.formats.configs.huggingface import CLASSES, UnnamedClass
from geomviz.formats.models import hub_recipe
from geomviz.recipes.recipe import CLASS_KEY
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
            "preprocessor_config.json, processor_config.json and config.json; timm's config.json; "
            "PaddleDetection's infer_cfg.yml; Ultralytics YAML; mlc-chat-config.json."
        )
        st.text_area(
            "Or paste a config, or a printed torchvision Compose",
            **bound(f"config-text-{group}", text, pasted),
        )
        st.text_input(
            "Or a Hugging Face model id",
            placeholder="microsoft/resnet-50",
            help="Fetches only the small config files from huggingface.co, when you press Enter.",
            **bound(f"config-hub-{group}", own.recipe.name if own and not own.recipe.files else "", fetched),
        )


def config_question(waiting: WaitingConfig) -> None:
    """Why the config is not in use, with the choice that would settle it."""
    session = current()

    def named(name: str | None) -> None:
        session.change(with_configs, waiting.group, waiting.files, **{CLASS_KEY: name or ""})

    with st.container(key="config-question", border=True, horizontal=True, vertical_alignment="bottom"):
        if isinstance(waiting.problem, UnnamedClass):
            label = "This config names no class. Which image processor is it for?"
            st.selectbox(label, CLASSES, index=None, width=420, **bound("config-class", None, named))
        else:
            say(Finding(str(waiting.problem), "fault"))
        st.button(
            "Keep my model", on_click=partial(session.change, replace, waiting_config=None), type="tertiary"
        )
