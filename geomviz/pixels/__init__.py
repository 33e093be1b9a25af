"""Photos, and running a plan on their pixels."""
