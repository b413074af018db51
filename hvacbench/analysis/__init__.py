"""Arrays in, arrays out: metrics, splits, significance tests, importance and grey relation."""
