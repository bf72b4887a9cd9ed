"""Training and quantization of the convolutional network."""
