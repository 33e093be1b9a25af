"""Sizes and coordinates, in numpy alone. Nothing here touches a pixel."""
