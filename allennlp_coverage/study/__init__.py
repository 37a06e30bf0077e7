"""Many runs, the choice among them, their statistics and the reports."""
