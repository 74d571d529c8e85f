"""The scene graph, its vocabulary, its relation rules and its file formats."""
