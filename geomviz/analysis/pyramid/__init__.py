"""Arm Compute Library's image pyramid for one image and its boxes."""
