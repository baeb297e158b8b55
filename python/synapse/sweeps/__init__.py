"""Design-space exploration: workloads over the product of lists of architecture parameters."""
