"""Certified lotteries over combinatorial solutions, and online learners built on them."""
