"""Ready problems, one a file."""
