"""Is an abstraction good enough, and if not, where? The optimum beside the best policy that it holds."""
