"""Assignments from tables."""
