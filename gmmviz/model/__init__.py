"""The mathematics, in any number of columns."""
