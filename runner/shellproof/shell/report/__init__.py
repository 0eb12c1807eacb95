"""Results as Markdown, HTML, JUnit and JSON."""
