"""Exact lotteries: mixtures of solutions whose mean is the point itself."""
