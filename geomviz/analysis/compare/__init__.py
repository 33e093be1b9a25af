"""Two recipes side by side: on one image, and over all sizes."""
