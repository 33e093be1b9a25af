"""The usual way to show this in Streamlit: a cached thumbnail, one PolyCollection, and st.pyplot."""

import os

import matplotlib.pyplot as plt
import numpy as np
import streamlit as st
from matplotlib.collections import PolyCollection
from PIL import Image

import geomviz as gv


@st.cache_resource
def inputs() -> tuple[np.ndarray, tuple[int, int], np.ndarray]:
    photo = Image.open(os.environ["PHOTO"])
    size = photo.size
    photo.thumbnail((1024, 1024))
    return (
        np.asarray(photo),
        size,
        np.loadtxt(os.environ["BOXES"], delimiter=",", skiprows=1, usecols=range(4)),
    )


thumbnail, (width, height), boxes = inputs()
plan = gv.load_recipe("mlc-phi3v", num_crops=st.number_input("num_crops", 1, 64, 4)).plan([(width, height)])
figure, (source, canvas) = plt.subplots(1, 2, figsize=(10, 4.5))
for axes, (x1, y1, x2, y2), drawn in (
    (source, (0, 0, width, height), boxes),
    (canvas, plan.content()[0], plan.to_model(boxes)),
):
    axes.imshow(thumbnail, extent=(x1, x2, y2, y1))
    corners = drawn[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    axes.add_collection(PolyCollection(corners, facecolors="none", edgecolors="yellow"), autolim=False)
canvas_width, canvas_height = plan.canvas.size.at(0)
canvas.set(xlim=(0, canvas_width), ylim=(canvas_height, 0))
st.text(plan.tokens[0])
st.pyplot(figure)
plt.close(figure)
