"""Training taggers from recipes."""
