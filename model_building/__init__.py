"""Code that builds the models and data that ship in the package."""
