"""What refuses a study before any run starts."""
