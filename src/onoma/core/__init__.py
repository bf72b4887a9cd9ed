"""Documents, errors, configuration, saved artifacts and array primitives."""
