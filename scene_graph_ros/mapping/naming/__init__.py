"""From embeddings, points and examples to labels."""
