"""An XLM-R tagger that is trained on open corpora and labels text for the students."""
