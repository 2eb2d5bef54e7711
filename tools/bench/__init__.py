"""`make bench`: measures speed and size against their targets."""
