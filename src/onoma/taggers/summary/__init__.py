"""Summaries of a corpus: its distinct entities, those that they occur with, and where."""

from onoma.taggers.summary.clusters import summarise

__all__ = ["summarise"]
