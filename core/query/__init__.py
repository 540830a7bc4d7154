"""Casting rays through the trees: one at a time in plain Python, or many in lockstep."""
