"""Results into documents, and documents into terminal text and Markdown; JSON; output files."""
