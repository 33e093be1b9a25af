"""The Streamlit app: navigation, and lessons on screen."""
