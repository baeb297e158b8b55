"""The loop kernels by which the scheduler is judged, and the bound on their cycles."""
