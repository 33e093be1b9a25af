"""Each row of the speed table: our time and a peer's, from one run on one machine."""
