# For example: 3, "standing on", 1. The predicates are 3DSSG's.
int64 subject
string predicate
int64 object
