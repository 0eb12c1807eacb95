"""The parsers that only grading needs. They come with the `grading` extra."""

from shellproof.errors import InputError

try:
    import tree_sitter_go as go
    import tree_sitter_java as java
    import tree_sitter_typescript as typescript
    from defusedxml import DefusedXmlException, ElementTree
    from tree_sitter import Language, Node, Parser
except ModuleNotFoundError as error:
    advice = "In shellproof's checkout, run `make setup` or `pip install '.[grading]'`."
    raise InputError(f"Grading needs the `grading` extra: {error.name} isn't installed. {advice}") from None

__all__ = ["DefusedXmlException", "ElementTree", "Language", "Node", "Parser", "go", "java", "typescript"]
