"""One file for each finding, named for its code and listed in `catalog.py`."""
