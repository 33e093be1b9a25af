"""All that one user has given the app, as an immutable value, and what makes the next one. No Streamlit."""
