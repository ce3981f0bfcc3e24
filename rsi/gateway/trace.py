"""A run's model calls as a page that a proposer can learn from."""

from rsi.gateway.order import Order, Refusal
from rsi.gateway.upstream import Answer
from rsi.models.wire import Body

TRACE_CHARS = 6000
_MESSAGE_CHARS = 1500


class Trace:
    """A conversation is sent whole with each call, so a message is shown only the first time."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._lines: list[str] = []
        self._calls = 0

    def __str__(self) -> str:
        return _abridged("\n".join(self._lines), TRACE_CHARS)

    def answered(self, order: Order, answer: Answer) -> None:
        usage, choice = answer.body["usage"], answer.body["choices"][0]
        self._begin(
            f"{answer.body['model']}, {usage['prompt_tokens']:,} tokens in and "
            f"{usage['completion_tokens']:,} out, ${answer.usd:.3g}, {choice['finish_reason']}"
        )
        for turn in order.messages:
            self._show(turn.model_dump(), again=False)
        self._show(choice["message"], again=True)

    def refused(self, refusal: Refusal) -> None:
        self._begin(f"refused: {_abridged(str(refusal), _MESSAGE_CHARS)}")

    def _begin(self, heading: str) -> None:
        self._calls += 1
        self._lines.append(f"--- call {self._calls}: {heading}")

    def _show(self, message: Body, again: bool) -> None:
        functions = [call.get("function") or {} for call in message.get("tool_calls") or ()]
        calls = [f"{each.get('name')}({each.get('arguments')})" for each in functions]
        text = "\n".join(filter(None, [message["content"], *calls]))
        line = f"[{message['role']}] {text}"
        if again or hash(line) not in self._seen:
            self._seen.add(hash(line))
            self._lines.append(_abridged(line, _MESSAGE_CHARS))


def _abridged(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    half = most // 2 - 20
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
