"""Box files: each format reader extracts `Raw` columns, and `resolve` turns those into source pixels."""
