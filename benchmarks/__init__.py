"""Each row of the speed table: our time and a peer's, from one run on one machine."""

import os

# The peers are installed with their bytecode, so the commands that are timed must be allowed theirs.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
