"""The compute step of a job with `engine: spark`. engine/spark/compute.c starts it."""
