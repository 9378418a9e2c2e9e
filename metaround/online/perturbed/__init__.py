"""What the perturbed leaders of Kalai and Vempala (2002) share."""
