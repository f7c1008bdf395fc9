"""Watch EM fit a Gaussian mixture."""
