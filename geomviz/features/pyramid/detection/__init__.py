"""A detector's feature pyramid: its levels over the model's input, and the boxes that each answers for."""
