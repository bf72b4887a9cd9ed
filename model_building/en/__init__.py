"""The build of the bundled English model."""
