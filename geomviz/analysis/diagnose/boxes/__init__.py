"""Why boxes are off: `frames` lists the choices, `odds` weighs them, and `diagnosis` ranks the readings."""
