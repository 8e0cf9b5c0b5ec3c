"""Writes a folder that checks and times the CUDA output, given only nvcc and make."""
