"""Redaction of the parts and markup that DOCX, PPTX and XLSX share."""
