"""Learning about one frame: its rays and their cost, its shapes, its motion, and trial fixes."""
