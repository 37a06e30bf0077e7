"""What a record means as a pair or a question, and which rows of a file are used."""
