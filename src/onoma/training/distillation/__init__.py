"""Distillation of a teacher into a fast tagger."""
