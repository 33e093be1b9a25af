"""What every layer shares: refusals, limits, settings, results and file access."""
