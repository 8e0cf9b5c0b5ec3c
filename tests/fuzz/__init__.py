"""A differential fuzzer: a random kernel and its translation must give the same bits."""
