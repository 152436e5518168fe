"""Splits lie beneath the methods, but users find them among the studies."""

from facepca.protocols.named import second_split as second_split
from facepca.protocols.plans import plan_tests as plan_tests
from facepca.protocols.splits import *  # noqa: F403
