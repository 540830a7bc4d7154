"""Going to other frames, and coming back with nothing lost."""
