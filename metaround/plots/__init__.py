"""Pictures from arrays and names. Each function takes and returns matplotlib axes."""
