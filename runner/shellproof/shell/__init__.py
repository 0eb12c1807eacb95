"""The fixture lab: from steps to a history, a verdict, a bundle and its reports."""
