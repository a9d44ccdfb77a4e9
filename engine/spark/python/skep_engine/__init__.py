"""The compute step of a job with `engine: spark`. It runs in the driver alone: executors get only SQL."""
