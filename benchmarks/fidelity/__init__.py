"""Holds geomviz, given only a saved config, against each image processor of transformers."""
