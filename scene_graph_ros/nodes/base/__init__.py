"""What every node is built from: a context, a worker thread, services and subscriptions."""
