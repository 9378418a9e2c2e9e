"""Maximin and leximin: what `fair` needs to find the fairest chances, and `verify` to test them.

A solution c gives the people ``amounts @ c``, where more is better.
"""
