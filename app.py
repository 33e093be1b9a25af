"""`streamlit run app.py` starts geomviz, as the `geomviz` command does."""

import streamlit as st

from geomviz.app.main import main
from geomviz.ui.viewer.rasters import ROUTES

app = st.App(main, routes=ROUTES)
