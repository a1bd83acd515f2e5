"""Symbolic regression."""

from amble.envs.problems.base import Problem

REGRESSION: dict[str, Problem] = {}
