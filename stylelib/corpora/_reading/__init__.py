"""Reading the files that users have into the table of documents."""
