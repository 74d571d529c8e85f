# One stored place, as a candidate for where a graph was made.
string name
float64 score  # from 0 to 1
bool verified
string reason  # why it is not verified
string frame_id  # of the stored graph
geometry_msgs/PoseWithCovariance map_t_query  # the query's frame in that one, if verified
int64[] query_ids  # the objects that were matched, pair by pair
int64[] place_ids
Change[] changes
bool recognized  # it has a pose, or an image is verified to show this place
int64 room -1  # the id of the likeliest of the stored map's rooms, if it has any
