"""Goal images from colour alone."""
