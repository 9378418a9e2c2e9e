"""Benchmarks. Each module that has a `run(quick)` writes one page of docs/benchmarks/."""
