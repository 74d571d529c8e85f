# One way in which the graph differs from the one published before it.
string ADDED="added"
string MOVED="moved"
string REMOVED="removed"
string RELATION_CHANGED="relation changed"

std_msgs/Header header
string kind
int64 id
string label
string detail
