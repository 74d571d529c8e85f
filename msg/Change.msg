# One way in which a room differs from its stored visit.
string MOVED="moved"
string ADDED="added"
string REMOVED="removed"
string NOT_SEEN="not seen"  # the query did not look there
string FIRST_SEEN="first seen"  # the stored visit did not look there

string kind
string label
int64 query_id  # unless it was removed or not seen
int64 place_id  # unless it was added or first seen
float64 distance  # how far it was moved
