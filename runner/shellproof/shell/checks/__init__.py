"""What a fixture can assert."""
