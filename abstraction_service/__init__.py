"""ASP solvers, the views that they give, and their server."""
