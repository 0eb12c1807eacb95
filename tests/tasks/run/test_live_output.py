import io

from shellproof.tasks.run.live_output import AgentOutput


def test_live_output_is_inert_and_picks_from_json_lines():
    shown = io.StringIO()
    output = AgentOutput(shown, ["message.content.text"])
    data = '{"message": {"content": [{"text": "é\\u001b]0;x"}, {"id": 1}]}}\n{"other": 1}\nplain\x07'.encode()
    for at in range(len(data)):
        output.feed(data[at : at + 1])
    output.close()
    assert shown.getvalue() == "é\\x1b]0;x\nplain\\x07\n"
