"""From a file to records, which are named values with no meaning yet."""
