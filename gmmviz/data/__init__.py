"""Tables: reading them, transforming them, and the examples."""
