"""The scorer that was trained for the job. It reads the evidence with the whole answer."""
