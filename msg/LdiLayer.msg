# One layer of a LayeredDepthImage.
uint8[] color  # JPEG

# One zstd frame of these planes, row by row and little-endian:
#   uint16  disparity (1 / depth) in steps of 1/512 per metre, each less the one on its left,
#           modulo 65536. A disparity of 0 is nothing.
#   bits    1 where the colour is invented, first pixel in the highest bit, padded to a whole byte
#   int32   only with object layers: the id, 0 for the room, at the size of a hidden layer
uint8[] geometry
