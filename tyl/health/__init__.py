"""Is it working? What `doctor`, `status`, `lint` and `index` report."""
