"""Calls to HiGHS and Clarabel, and the search around them. Nothing else imports a solver."""
