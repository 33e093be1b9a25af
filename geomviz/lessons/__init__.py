"""Short lessons: a symptom, a prediction, and the page that reveals the answer."""
