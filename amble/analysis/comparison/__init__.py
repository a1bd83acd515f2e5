"""Replicate runs of several methods on equal budgets, their tests and their report."""
