"""Work back from a wrong result to its cause."""
