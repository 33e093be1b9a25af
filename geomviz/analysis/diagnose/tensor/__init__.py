"""From the bytes of a tensor to how they are stored, and what was done to the image on the way."""
