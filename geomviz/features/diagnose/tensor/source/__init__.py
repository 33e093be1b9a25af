"""How an image became a tensor: where it lies, and how its colours are coded."""
