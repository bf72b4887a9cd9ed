"""The catalog of pre-trained models, and model loading."""
