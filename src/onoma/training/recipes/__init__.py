"""Recipe specs and their schema."""
