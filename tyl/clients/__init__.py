"""The coding agents that tyl serves, one module each, and how tyl is installed into their settings."""
