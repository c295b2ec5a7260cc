"""From what the user asked for to a complete task, and the services that it runs on."""
