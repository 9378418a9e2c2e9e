"""Online learning: `Algorithm` is what an author writes, and `Learner` what a user holds."""
