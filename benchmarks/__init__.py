"""Measurements of speed, memory and accuracy. Run `python -m benchmarks [NAME ...]`."""
