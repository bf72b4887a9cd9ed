"""Feature tables learned from unlabeled text."""
