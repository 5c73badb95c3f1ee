"""Search: keeping the index, finding turns and notes, and what a load recalls from them."""
