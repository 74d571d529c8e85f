"""The mapper node's services, and its topics for Nav2, MoveIt and other consumers."""
