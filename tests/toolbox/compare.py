"""Checks the everyday tools against independent programs, on seeded random input.

Usage: compare.py CUBBY [SERVE FLAGS...]
"""

import base64
import colorsys
import email.utils
import hashlib
import hmac
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import urllib.parse
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from blake3 import blake3
from cronsim import CronSim

# What Cubby gave, and what the other program did.
Pairs = Iterator[tuple[object, object]]

ZONES = ["UTC", "America/New_York", "Europe/Berlin", "Asia/Shanghai", "Asia/Kolkata", "Australia/Sydney"]
rng = random.Random(1)


class Server:
    def __init__(self, command: list[str], folder: Path) -> None:
        self.folder = folder
        env = {**os.environ, "CUBBY_HOME": str(folder / "home")}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        info = {"name": "compare", "version": "0"}
        self.request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=info)
        while "\nLoading:" in self.text("cubby_status"):
            time.sleep(0.2)

    def request(self, method: str, **params: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        message = {"jsonrpc": "2.0", "id": time.monotonic_ns() % 2**52, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        return next(reply for reply in map(json.loads, self.process.stdout) if "id" in reply)["result"]

    def content(self, tool: str, **arguments: Any) -> Any:
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), (tool, arguments, result)
        return result["content"][0]

    def text(self, tool: str, **arguments: Any) -> str:
        return str(self.content(tool, **arguments)["text"])

    def fields(self, tool: str, **arguments: Any) -> dict[str, str]:
        return dict(line.split(": ", 1) for line in self.text(tool, **arguments).splitlines())


def run(*command: str, stdin: bytes = b"") -> bytes:
    env = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, input=stdin, capture_output=True, check=True, env=env).stdout


def texts(count: int, alphabet: str = "abZ09 +%&=/?~_\"'é中文😀\n", longest: int = 150) -> list[str]:
    return ["".join(rng.choices(alphabet, k=rng.randint(1, longest))) for _ in range(count)]


def json_value(depth: int) -> Any:
    leaf = rng.choice([None, True, rng.getrandbits(90), rng.random() * 1e-7, texts(1, '\\"{],: é\n', 8)[0]])
    children = [json_value(depth - 1) for _ in range(rng.randint(0, 4) if depth else 0)]
    return rng.choice([leaf, children, dict(zip(texts(4, longest=4), children, strict=False))])


def json_against_python(cubby: Server) -> Pairs:
    for value in (json_value(4) for _ in range(100)):
        yield (cubby.text("json_format", input=json.dumps(value)), json.dumps(value, indent=2))
        yield (
            cubby.text("json_compress", input=json.dumps(value, indent="\t")),
            json.dumps(value, separators=(",", ":")),
        )


def encoders_against_coreutils_and_python(cubby: Server) -> Pairs:
    for text in texts(40):
        cases: list[tuple[str, dict[str, object], str]] = [
            ("encode_base64", {"variant": "wrapped"}, run("base64", stdin=text.encode()).decode().rstrip()),
            ("encode_base64", {"variant": "url_safe"}, base64.urlsafe_b64encode(text.encode()).decode()),
            ("encode_url", {}, urllib.parse.quote(text, safe="")),
            ("encode_url", {"form": True}, urllib.parse.quote_plus(text)),
            ("encode_unicode", {}, "".join(c if c.isascii() else json.dumps(c)[1:-1] for c in text)),
        ]
        for tool, options, encoded in cases:
            yield cubby.text(tool, input=text, mode="encode", **options), encoded
            yield cubby.text(tool, input=encoded, mode="decode", **options), text
        data = rng.randbytes(len(text))
        yield (cubby.text("encode_base64", input=data.hex(), hex=True), base64.b64encode(data).decode())


def hashes_against_coreutils_and_python(cubby: Server) -> Pairs:
    names = "md5 sha1 sha224 sha256 sha384 sha512 sha512_224 sha512_256 sha3_224 sha3_256 sha3_384 sha3_512 sm3"
    for text, key in zip(texts(8, longest=3000), texts(8), strict=True):
        data = text.encode()
        yield (cubby.text("crypto_hash", input=text), run("sha256sum", stdin=data).split()[0].decode())
        yield (cubby.text("crypto_hash", input=text, algorithm="blake3"), blake3(data).hexdigest())
        for name in names.split():
            digest = cubby.text("crypto_hash", input=data.hex(), encoding="hex", algorithm=name)
            yield digest, hashlib.new(name, data).hexdigest()
            signature = cubby.text("crypto_hash", input=text, algorithm=name, key=key)
            yield signature, hmac.new(key.encode(), data, name).hexdigest()


def times_against_python(cubby: Server) -> Pairs:
    for _ in range(150):
        seconds, zone = rng.randrange(200_000_000, 4_000_000_000), rng.choice(ZONES)
        local = datetime.fromtimestamp(seconds, ZoneInfo(zone))
        for spelling in [
            str(seconds * 1000 ** rng.randrange(4)),
            local.isoformat(),
            email.utils.format_datetime(local),
        ]:
            fields = cubby.fields("time_convert", input=spelling, timezone=zone)
            yield ((fields["local"], fields["epoch_seconds"]), (local.isoformat(), str(seconds)))
    for clock in ["2024-03-10 02:30", "2024-11-03 01:30"]:
        local = datetime.fromisoformat(clock).replace(tzinfo=ZoneInfo(ZONES[1]))
        yield (int(cubby.fields("time_convert", input=clock, timezone=ZONES[1])["epoch_seconds"]), local.timestamp())


def text_against_coreutils(cubby: Server) -> Pairs:
    for text in (text + "\n" for text in texts(30, "abB é\n\n")):
        stats = cubby.fields("text_stats", input=text)
        counts = [stats["lines"], stats["words"], stats["utf8_bytes"]]
        yield counts, run("wc", stdin=text.replace("é", "ee").encode()).decode().split()
        for operation, command in [("sort", ["sort"]), ("reverse_lines", ["tac"]), ("unique", ["awk", "!seen[$0]++"])]:
            expected = run(*command, stdin=text.encode()).decode()
            yield (cubby.text("text_transform", input=text, operation=operation), expected)


def qr_codes_against_zbarimg(cubby: Server) -> Pairs:
    picture = cubby.folder / "code.png"
    for text in ["HELLO 123", "https://example.com/?q=a+b", "你好，世界", "7" * 3000, "x" * 1273, *texts(8)]:
        png = base64.b64decode(cubby.content("qrcode_generate", input=text, level=rng.choice("lmqh"))["data"])
        svg = cubby.text("qrcode_generate", input=text, format="svg")
        for image in [png, run("rsvg-convert", stdin=svg.encode())]:
            picture.write_bytes(image)
            yield (
                run("zbarimg", "--quiet", "--raw", "-Sdisable", "-Sqrcode.enable", str(picture)).decode(),
                text + "\n",
            )


def regexes_against_python(cubby: Server) -> Pairs:
    patterns = [r"(\w)\1", r"(?<=a)(?P<n>\d+)(?!b)", r"(?im)^(A|中)+.*?$", r"(a)|(😀b?)", r"\b(\w+) \1\b"]
    for pattern, text in itertools.product(patterns, texts(20, "aab12 中😀\n")):
        report = json.loads(cubby.text("regex_test", pattern=pattern, input=text, replacement="<$1>"))
        found = [(m["start"], m["end"], *(group["text"] for group in m["groups"].values())) for m in report["matches"]]
        yield (found, [(*match.span(), *match.groups()) for match in re.finditer(pattern, text)])
        yield report["replaced"], re.sub(pattern, r"<\1>", text)


def diffs_against_patch(cubby: Server) -> Pairs:
    file = cubby.folder / "file"
    pieces = ["a\n", "b\n", "c\n", "\n", "a\r\n", "-- 中\n", "\r", "x"]
    for _ in range(400):
        lines = rng.choices(pieces, k=rng.choice([0, 2, 10, 60]))
        original = "".join(lines)
        for _ in range(rng.randint(1, 5)):
            at = rng.randint(0, len(lines))
            lines[at : at + rng.randint(0, 2)] = rng.choices(pieces, k=rng.randint(0, 2))
        if (modified := "".join(lines)) != original:
            file.write_bytes(original.encode())
            diff = cubby.text("diff_compare", original=original, modified=modified)
            said = run("patch", "--binary", "--force", "--fuzz=0", str(file), stdin=diff.encode())
            yield (file.read_bytes().decode(), b"offset" in said), (modified, False)


def schedules_against_cronsim(cubby: Server) -> Pairs:
    fields = ["0 30 */20 5,35", "* 2 1,2 9-17 */6", "* * 1 13 L", "* * * MAR,NOV 2-10", "* * 0 7 MON-FRI"]
    for _ in range(200):
        expression, zone = (" ".join(rng.choice(field.split()) for field in fields), rng.choice(ZONES))
        day = rng.choice(["2024-02-27", "2024-03-09", "2024-03-30", "2024-10-26", "2024-11-02"])
        start = datetime.fromisoformat(day).replace(hour=18, tzinfo=UTC).astimezone(ZoneInfo(zone))
        report = cubby.text("cron_parse", input=expression, timezone=zone, count=20, **{"from": start.isoformat()})
        runs = [line.split()[0] for line in report.splitlines() if line.startswith("20")]
        yield (
            (expression, runs),
            (expression, [at.isoformat() for at in itertools.islice(CronSim(expression, start), 20)]),
        )


def colors_against_python(cubby: Server) -> Pairs:
    for rgb in (rng.randbytes(3) for _ in range(100)):
        hue, light, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in rgb))
        exact = [hue * 360, saturation * 100, light * 100]
        yield (cubby.fields("color_convert", input="hsl({} {}% {}%)".format(*exact))["hex"], f"#{rgb.hex()}")
        given = re.findall(r"[\d.]+", cubby.fields("color_convert", input=f"#{rgb.hex()}")["hsl"])
        yield ([abs(float(ours) - theirs) < 0.006 for ours, theirs in zip(given, exact, strict=True)], [True] * 3)


def main() -> int:
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        cubby = Server([sys.argv[1], "serve", *sys.argv[2:]], Path(folder))
        with cubby.process:
            for check in [function for name, function in globals().items() if "_against_" in name]:
                pairs = list(check(cubby))
                wrong = [(ours, theirs) for ours, theirs in pairs if ours != theirs]
                print(f"{check.__name__}: {len(pairs) - len(wrong)} of {len(pairs)} agree")
                for ours, theirs in wrong[:3]:
                    print(f"  cubby: {ours!r}\n  other: {theirs!r}")
                failed |= bool(wrong) or not pairs
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
