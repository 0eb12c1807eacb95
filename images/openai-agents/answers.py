"""Reads the results of `exec_command` and `write_stdin`."""

import re

from shellproof.guest.api import Result, UnknownResult

CHUNK = (
    r"Chunk ID: \w+\nWall time: [\d.]+ seconds\n"
    r"(?:Process exited with code (?P<code>-?\d+)\n)?(?:Process running with session ID (?P<job>\d+)\n)?"
    r"(?:Original token count: \d+\n)?Output:\n(?P<output>.*)"
)
# These come with an exit code of 1, which is no command's.
DECLINED = ("write_stdin failed: ", "stdin is not available for this process. ")


def of_tool(text: str) -> Result:
    chunk = re.fullmatch(CHUNK, text, re.DOTALL)
    if not chunk or not (chunk["code"] or chunk["job"]):
        raise UnknownResult(text)
    if chunk["job"]:
        return Result("still-running", text, chunk["output"], job=chunk["job"])
    if chunk["output"].startswith(DECLINED):
        return Result("refused", text)
    return Result("exited", text, chunk["output"], int(chunk["code"]))
