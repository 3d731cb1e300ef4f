"""What an agent is told: when a session starts, on a prompt, about a file and after an error."""
