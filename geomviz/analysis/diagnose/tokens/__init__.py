"""Why two token counts differ: other settings (`knobs`), other counting (`tally`), and their `search`."""
