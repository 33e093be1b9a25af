"""The Streamlit app. Each page reads its settings, calls the API and shows."""
