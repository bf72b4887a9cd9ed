"""Compilation and loading of native kernels."""
