"""Training UAR."""
