"""`pggirl analyze`: from a lab export to the results section of a paper."""
