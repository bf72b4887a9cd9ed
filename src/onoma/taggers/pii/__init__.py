"""Detection of personally identifiable information (PII)."""
