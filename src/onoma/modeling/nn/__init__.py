"""Torch layers, the step loop and ONNX export."""
