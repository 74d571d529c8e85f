"""Loop closures and second visits, after which one place has been mapped twice."""
