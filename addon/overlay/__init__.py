"""From results to arrays of lines (`rays`, `trees`, `heat`), and from those to the GPU."""
