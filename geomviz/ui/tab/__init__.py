"""The app's script in the browser tab: its key, the keys for undo, and the door for files."""
