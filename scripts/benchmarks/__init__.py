"""Benchmarks. Each module has a `main()` that prints Markdown."""
