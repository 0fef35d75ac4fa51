"""The experiments of the papers, run with the product's own code."""
