"""Learners that need only an oracle, after Kalai and Vempala (2002)."""
