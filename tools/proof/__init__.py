"""`make proof`: measures what the suite catches, and that it fails no healthy CPU."""
