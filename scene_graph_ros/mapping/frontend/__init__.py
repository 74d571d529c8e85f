"""From a keyframe to fragments with embeddings, or to tracks of named masks."""
