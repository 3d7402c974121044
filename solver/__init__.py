"""The simulation: numpy and numba only. Importing this package loads neither."""
