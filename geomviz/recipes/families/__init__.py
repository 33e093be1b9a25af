"""Model families: upstream's keys and defaults, and the rules that they stand for."""
