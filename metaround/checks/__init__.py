"""Conformance checks, for your own oracles and learners as for ours."""
