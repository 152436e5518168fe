"""Splits into training, gallery and test images, and the copies that they keep together."""
