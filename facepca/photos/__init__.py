"""Photographs: find each face, align it, enrol known people and name new faces."""
