"""The parts that several learners are built from."""
