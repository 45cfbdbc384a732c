"""The method at work on a thread: operators, the guided loop, confounds, scale checks and the coach."""
