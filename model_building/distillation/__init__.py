"""Training a convolutional student on passages that the teacher labeled."""
