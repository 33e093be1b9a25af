"""Model families as sequences of rules, and their presets."""
