"""The worlds that come with asprl."""
