"""Made-up credentials of common shapes, and a search for them in everything that the lab wrote."""

import base64
import gzip
import random
import string
import zipfile
from pathlib import Path

PIECE = 16


def canaries(seed):
    """By the variable that usually holds each. All of them can be known by their shape alone."""
    chance = random.Random(seed)

    def some(length, alphabet=string.ascii_letters + string.digits):
        return "".join(chance.choices(alphabet, k=length))

    def part(text):
        return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")

    claims = part('{"sub":"' + some(20) + '"}')
    return {
        "ANTHROPIC_API_KEY": f"sk-ant-api03-{some(93)}AA",
        "OPENAI_API_KEY": f"sk-proj-{some(74)}T3BlbkFJ{some(74)}",
        "GITHUB_TOKEN": f"ghp_{some(36)}",
        "GH_PAT": f"github_pat_{some(22)}_{some(59)}",
        "GITLAB_TOKEN": f"glpat-{some(19)}7",
        "AWS_ACCESS_KEY_ID": f"AKIA{some(16, string.ascii_uppercase + '234567')}",
        "GEMINI_API_KEY": f"AIza{some(35)}",
        "SLACK_TOKEN": f"xoxb-{some(12, string.digits)}-{some(13, string.digits)}-{some(24)}",
        "NPM_TOKEN": f"npm_{some(36)}",
        "HF_TOKEN": f"hf_{some(34, string.ascii_letters)}",
        "STRIPE_SECRET_KEY": f"sk_live_{some(24)}",
        "SHOPIFY_TOKEN": f"shpat_{some(32, '0123456789abcdef')}",
        "GROQ_API_KEY": f"gsk_{some(52)}",
        "SESSION_JWT": part('{"alg":"HS256"}') + f".{claims}.{some(43)}",
    }


def find_canaries(folder, values):
    """A line for each file below the folder that holds the end or the middle of a value, in an archive too."""
    values = list(values.values() if isinstance(values, dict) else values)
    found = []
    for path in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                data = b"".join(map(archive.read, archive.namelist()))
        for value in values:
            pieces = value[-PIECE:], value[max(0, (len(value) - PIECE) // 2) :][:PIECE]
            found += [f"{path}: {value}"] * any(piece.encode() in data for piece in pieces)
    return found
