"""Dates, times and amounts: their patterns and their normalized values."""
