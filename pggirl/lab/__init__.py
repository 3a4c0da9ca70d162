"""`pggirl analyze`: the same methods as the book, on a lab export, with a report."""
