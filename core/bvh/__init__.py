"""Trees: how they are built, stored, refitted and measured."""
