"""Counts of the requests to language models, and of their tokens."""

import threading
from collections import Counter
from dataclasses import dataclass

_USAGE_LOCK = threading.Lock()
_unreported_counts: Counter[str] = Counter()


@dataclass
class LlmUsage:
    """What an endpoint has billed, by its own counts.

    Attributes:
        request_count: The requests that the endpoint completed.
        prompt_tokens: The input tokens of those requests.
        completion_tokens: Their output tokens.
        cache_hit_count: The requests that the cache made unnecessary.
        discarded_count: The mentions in the completions that are not in the text, or have an
            unknown type.
    """

    request_count: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cache_hit_count: int = 0
    discarded_count: int = 0

    def add_counts(self, **counts: int) -> None:
        """Add to the named attributes, from any thread."""
        with _USAGE_LOCK:
            _unreported_counts.update(counts)
            for name, count in counts.items():
                setattr(self, name, getattr(self, name) + count)

    def __str__(self) -> str:
        return (
            f"LLM requests: {self.request_count:,}; prompt tokens: {self.prompt_tokens:,}; "
            f"completion tokens: {self.completion_tokens:,}; "
            f"cache hits: {self.cache_hit_count:,}; "
            f"invalid mentions discarded: {self.discarded_count:,}."
        )


def pop_usage_summary() -> str:
    """Describe the usage of all taggers since the previous call, or return "" if there was none."""
    with _USAGE_LOCK:
        summary = str(LlmUsage(**_unreported_counts)) if _unreported_counts else ""
        _unreported_counts.clear()
    return summary
