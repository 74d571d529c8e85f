std_msgs/Header header  # that of the graph that they start from
Move[] moves  # in order
