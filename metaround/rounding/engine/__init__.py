"""The default rounding method: entropy-regularised column generation without a solver."""
