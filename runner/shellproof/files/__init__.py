"""What is read and written: YAML that people write, versioned records, and text that must stay text."""
