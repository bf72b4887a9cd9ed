"""Build the `open-types` model, which finds entities of any type from its name."""
