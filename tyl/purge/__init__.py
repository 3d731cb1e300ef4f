"""Remove something from all that tyl keeps."""
