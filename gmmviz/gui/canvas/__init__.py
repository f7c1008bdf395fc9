"""The canvas: frames on screen, and the mouse gestures over them."""
