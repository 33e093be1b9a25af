"""A result in, a scene out; and matplotlib drawing scenes for screen and export."""
