"""The learners, one to a file, and the parts that several share."""
