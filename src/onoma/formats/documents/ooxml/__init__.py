"""Office Open XML: the package and text markup that DOCX, PPTX and XLSX share."""
