"""What to draw, as arrays. The window shows it live and `figures` prints it."""
