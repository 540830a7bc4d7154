"""What the sidebar and the pictures show: one ray in full, a view's cost, builders compared."""
