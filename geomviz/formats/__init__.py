"""Boxes, configs and tensor dumps: bytes to typed values, and back."""
