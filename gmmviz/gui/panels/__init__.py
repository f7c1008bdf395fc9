"""The panels around the canvas. Each reads the bench in `refresh`, and none reaches into another."""
