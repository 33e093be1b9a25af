"""From a wrong result back to its cause: boxes, token counts and tensor dumps."""
