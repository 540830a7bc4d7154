"""Formulas on rays, boxes, triangles and transforms. Nothing here knows of trees."""
