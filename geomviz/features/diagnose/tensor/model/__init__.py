"""A dump against the tensor that a model should get."""
