"""Why two token counts differ: other settings (`knobs`), other ways to count (`tally`), and their `search`."""
