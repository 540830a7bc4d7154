"""From the rows of many frames to one report. It casts no ray, so a merge needs only the JSON."""
