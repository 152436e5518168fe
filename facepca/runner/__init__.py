"""Executes notebooks and writes their reports. It knows nothing of faces."""
