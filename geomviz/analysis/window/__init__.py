"""A window sliding over a tensor: Arm Compute Library's access window, or a convolution."""
