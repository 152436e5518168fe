"""Splits lie beneath the methods, but users find them among the studies."""

from facepca.protocols.named import cross_validation as cross_validation
from facepca.protocols.named import is_cross_validation as is_cross_validation
from facepca.protocols.named import second_split as second_split
from facepca.protocols.named import training_size as training_size
from facepca.protocols.plans import plan_tests as plan_tests
from facepca.protocols.splits import *  # noqa: F403
