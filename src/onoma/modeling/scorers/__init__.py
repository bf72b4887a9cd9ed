"""Tag and span scores from features."""
