"""A client on the `openai` package, which drives /v1."""

import json
import os
from urllib.request import Request, urlopen

import openai
import pytest

URL, OWNER, TOKEN = (os.environ[name] for name in ("URL", "OWNER", "TOKEN"))
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
client = openai.OpenAI(base_url=f"{URL}/v1", api_key=TOKEN)


def ask(to, op, payload=None, token=OWNER):
    frame = json.dumps({"id": 1, "to": to, "op": op, "payload": payload}).encode()
    answer = json.load(
        urlopen(Request(f"{URL}/frames", frame, {"Authorization": f"Bearer {token}"}))
    )
    assert answer["op"] == "$reply", answer
    return answer["payload"]


def complete(content, *model_will, model="shop.orders", **options):
    ask("test.model", "will", model_will)
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": content},
    ]
    return client.chat.completions.create(model=model, messages=messages, **options)


def image(url):
    return [
        {"type": "text", "text": "What is this?"},
        {"type": "image_url", "image_url": {"url": url}},
    ]


assert [model.id for model in client.models.list()] == ["shop.orders"]
assert client.models.retrieve("shop.orders").object == "model"

reply = 'None, "so far" 中🙂\n'
whole = complete("Any refunds?", reply, temperature=0.2)
assert (whole.choices[0].message.content, whole.choices[0].finish_reason) == (
    reply,
    "stop",
)
assert (
    whole.usage.total_tokens
    == whole.usage.prompt_tokens + whole.usage.completion_tokens
)

*chunks, usage = complete(
    "Any refunds?", reply, stream=True, stream_options={"include_usage": True}
)
assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == reply
assert (chunks[0].choices[0].delta.role, chunks[-1].choices[0].finish_reason) == (
    "assistant",
    "stop",
)
assert usage.choices == [] and usage.usage is not None

assert (
    complete(image(f"data:image/png;base64,{PIXEL}"), "A dot.")
    .choices[0]
    .message.content
    == "A dot."
)

with pytest.raises(openai.BadRequestError, match="fetches no image"):
    complete(image(f"{URL}/icon.svg"))
with pytest.raises(openai.BadRequestError, match="`n`"):
    complete("Twice", n=2)
with pytest.raises(openai.NotFoundError) as unknown:
    complete("Salaries?", model="payroll")
assert unknown.value.code == "model_not_found"
with pytest.raises(openai.AuthenticationError):
    client.with_options(api_key="wrong").models.list()
for stream in (False, True):
    with pytest.raises(openai.InternalServerError, match="out of tea"):
        complete("And now?", {"fails": "out of tea"}, stream=stream)

text = ""
for chunk in complete("Refund 1", {"order": 1}, "Done.", stream=True):
    piece = chunk.choices[0].delta.content or ""
    if "waits up to 50 s" in piece:
        (card,) = ask("system.approvals", "waiting", token=TOKEN)["cards"]
        ask(
            "system.approvals",
            "answer",
            {"approvalId": card["approvalId"], "decision": "once"},
            TOKEN,
        )
    text += piece
assert text.endswith("page.)\n\nDone."), text

ask("system.config", "set", {"key": "server.card_wait_secs", "value": 0})
assert (
    "Nobody allowed `refund`"
    in complete("Refund 2", {"order": 2}).choices[0].message.content
)
assert ask("shop.orders", "refunded")["orders"] == [1]
assert ask("system.approvals", "waiting", token=TOKEN)["cards"] == []
