"""Methods that turn a point and an oracle into a lottery."""
