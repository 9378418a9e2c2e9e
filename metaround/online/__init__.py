"""Online learners, their saved state, and backtests."""
