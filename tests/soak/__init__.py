"""Mixed load for minutes on end, with kills, checked against a model. `make soak` runs it."""
