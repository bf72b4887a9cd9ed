"""Word vectors and word clusters."""
