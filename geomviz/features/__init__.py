"""A folder for each feature: its public function in `__init__`, then its analysis, figure and page."""
