"""The `onoma` command line."""
