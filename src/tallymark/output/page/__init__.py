"""The report as a page: its sections, the work behind each number, and what follows the threshold."""
