std_msgs/Header header  # that of the query
Match[] matches  # the best first
