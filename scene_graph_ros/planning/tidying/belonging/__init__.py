"""Where things belong: by a household's rules and examples, or by common sense."""
