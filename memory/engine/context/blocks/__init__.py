"""One file for each block of the context. `context/registry.py` lists them."""
