"""Replaying losses through learners, and what that shows."""
