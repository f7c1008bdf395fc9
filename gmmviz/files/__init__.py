"""What gmmviz saves and opens again."""
