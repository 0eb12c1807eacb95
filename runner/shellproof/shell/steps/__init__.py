"""What a fixture can do."""
