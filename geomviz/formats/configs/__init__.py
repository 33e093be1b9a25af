"""The preprocessing configs that people deploy, as recipes."""
