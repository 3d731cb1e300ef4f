"""Read and write one note."""
