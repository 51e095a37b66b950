"""Real container engines, each in namespaces of its own."""
