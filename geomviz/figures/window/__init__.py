"""Pictures of a window sliding over a tensor."""
