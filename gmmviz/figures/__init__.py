"""Print-quality figures, slides and animations, drawn by matplotlib."""
