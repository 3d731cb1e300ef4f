"""Write the notes out for other tools."""
