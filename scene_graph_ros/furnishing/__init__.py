"""Progressive room synthesis (Kermani et al.): what to put in a room, and where."""
