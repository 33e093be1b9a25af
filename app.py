"""`streamlit run app.py` starts geomviz, as the `geomviz` command does."""

import streamlit as st

from geomviz.app.main import MIDDLEWARE, ROUTES, main

app = st.App(main, routes=ROUTES, middleware=MIDDLEWARE)
