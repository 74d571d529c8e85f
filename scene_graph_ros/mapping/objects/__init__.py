"""From fragments to objects: regions, their affinities, clustering and boxes."""
