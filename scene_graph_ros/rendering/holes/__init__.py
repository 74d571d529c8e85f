"""The stages that fill a hole in an RGB-D image: planes, lines, surfaces, then texture."""
