"""Settings, particles and dots, and the inputs of a frame. Nothing here loads numba."""
