"""The commands. That of a feature is built from its signature."""
