"""llama.cpp's own dialect, for the embedded model.

Unlike its chat endpoint, this one continues a prefill to the letter and counts every choice.
"""

import json
from typing import Any

from pydantic import BaseModel, Field, RootModel

from rsi.models.call import Usage
from rsi.models.chat import Flaw, NoTools, Request
from rsi.models.failure import Failure, quote, too_long
from rsi.models.transport import Transport
from rsi.models.wire import Body, Choice, Completion

MOST_CHOICES = 8
FLAWS: dict[str, Flaw] = {"limit": "cut-off"}
FIELDS = ("content", "stop_type", "tokens_evaluated", "tokens_predicted", "timings/cache_n")


class _Choice(BaseModel):
    content: str
    stop_type: str
    tokens_evaluated: int
    tokens_predicted: int
    cached: int = Field(alias="timings/cache_n")


class _Reply(RootModel[list[_Choice] | _Choice]):
    pass


class LlamaCppWire:
    most_choices = MOST_CHOICES

    def __init__(self, transport: Transport, context_tokens: int) -> None:
        self.url = f"{transport.endpoint.url}/completion"
        self.headers = {"authorization": f"Bearer {transport.endpoint.key}"}
        self._transport = transport
        self._context_tokens = context_tokens

    def write(self, request: Request) -> Body:
        if request.tools:
            raise NoTools
        prompt = self._render(request)
        length = len(self._ask("tokenize", content=prompt, add_special=True)["tokens"])
        choices = min(request.choices, MOST_CHOICES)
        # The choices share one context, and if they overflow it the server fails them all.
        room = (self._context_tokens - length) // choices - 1
        if room < 1:
            raise too_long(f"the prompt takes {length} of {self._context_tokens} tokens")
        body: Body = {
            "prompt": prompt,
            "id_slot": 0,  # a prompt left in any other is overwritten by the next choices, unsaved
            "n_cmpl": choices,
            "n_predict": min(request.max_tokens or room, room),
            "stop": request.stop,
            "response_fields": FIELDS,
        }
        if request.temperature is not None:
            body["temperature"] = request.temperature
        return body

    def adapt(self, sent: Body, complaint: str) -> bool:
        return False

    def read(self, request: Request, text: str) -> Completion:
        reply = _Reply.model_validate_json(text).root
        choices = reply if isinstance(reply, list) else [reply]
        usage = Usage(
            input=choices[0].tokens_evaluated,
            output=sum(choice.tokens_predicted for choice in choices),
            cache_read=max(min(choice.cached for choice in choices), 0),
        )
        gap = request.prefill[len(request.prefill.rstrip(" ")) :]
        texts = [choice.content.removeprefix(gap) for choice in choices]
        flaws = [FLAWS.get(choice.stop_type) for choice in choices]
        return Completion(tuple(map(Choice, texts, flaws)), usage)

    def _render(self, request: Request) -> str:
        rendered = self._ask(
            "apply-template",
            messages=[message.plain() for message in request.messages],
            chat_template_kwargs={"enable_thinking": False},
        )
        # A word's token begins with its space, so a prompt that ends in one derails the model.
        return str(rendered["prompt"]) + request.prefill.rstrip(" ")

    def _ask(self, path: str, **body: Any) -> Any:
        url = f"{self._transport.endpoint.url}/{path}"
        response = self._transport.post(url, self.headers, self._transport.encode(body))
        if response.status != 200:
            raise Failure(f"cannot prepare the prompt, {quote(response.text)}", "try another model")
        return json.loads(response.text)
