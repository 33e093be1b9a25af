"""The classes of transformers with `do_convert_rgb` off by default. A benchmark checks the list."""

_STEMS = """
ConditionalDetr ConvNext DeformableDetr DeiT Detr Donut GroundingDino RTDetr Siglip2 ViT
"""
UNCONVERTING = frozenset(_STEMS.split())
