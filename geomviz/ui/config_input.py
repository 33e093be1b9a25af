"""The config that the user deploys: uploaded, pasted, or fetched from the Hub."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from geomviz.core.files import File
from geomviz.formats.configs.huggingface import CLASSES, UnnamedClass
from geomviz.formats.models import hub_recipe, load_recipe
from geomviz.recipes.recipe import CLASS_KEY, Recipe
from geomviz.ui.chosen_model import ChosenModel
from geomviz.ui.exposure import is_private
from geomviz.ui.session import current
from geomviz.ui.widgets import bound


@dataclass
class _Entered:
    """Kept while the panel is closed, so that a refusal loses nothing."""

    text: str = ""
    hub_id: str = ""
    unnamed: Callable[..., Recipe] | None = None
    """A config that is waiting to be told its class."""


def config_input(chosen: ChosenModel) -> None:
    entered = current().kept(f"config {chosen.group}", _Entered)
    files_key, class_key = f"config-file-{chosen.group}", f"config-class-{chosen.group}"

    def load(read: Callable[..., Recipe]) -> None:
        entered.unnamed = None
        with current().refusals():
            try:
                chosen.adopt(read())
            except UnnamedClass:
                entered.unnamed = read
                raise

    def uploaded() -> None:
        if files := [File(upload.name, upload.getvalue()) for upload in st.session_state[files_key]]:
            load(partial(load_recipe, files))

    def pasted(text: str) -> None:
        entered.text = text
        if text.strip():
            load(partial(load_recipe, File("pasted-config.txt", text.encode(errors="replace"))))

    def fetched(hub_id: str) -> None:
        entered.hub_id = hub_id
        if hub_id.strip():
            load(partial(hub_recipe, hub_id, is_private()))

    with st.container(width=440):
        if unnamed := entered.unnamed:
            st.selectbox(
                "This config names no class. Which image processor is it for?",
                CLASSES,
                index=None,
                key=class_key,
                on_change=lambda: load(partial(unnamed, **{CLASS_KEY: st.session_state[class_key] or ""})),
            )
        st.file_uploader(
            "Config files of one model, or a saved pipeline",
            accept_multiple_files=True,
            key=files_key,
            on_change=uploaded,
            help="preprocessor_config.json, processor_config.json and config.json; timm's config.json; "
            "PaddleDetection's infer_cfg.yml; Ultralytics YAML; mlc-chat-config.json.",
        )
        st.text_area(
            "Or paste a config, or a printed torchvision Compose",
            **bound(f"config-text-{chosen.group}", entered.text, pasted),
        )
        st.text_input(
            "Or a Hugging Face model id",
            placeholder="microsoft/resnet-50",
            help="Fetches only the small config files from huggingface.co, when you press Enter.",
            **bound(f"config-hub-{chosen.group}", entered.hub_id, fetched),
        )
