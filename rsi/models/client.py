"""The chat client: reserve, send, settle, and try again while that can help."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from threading import Event

from rsi.errors import Stopped
from rsi.models.call import Account, Receipt, Usage
from rsi.models.chat import BadReply, NoTools, ProviderError, Reply, Request
from rsi.models.failure import Failure, diagnose, quote, too_long
from rsi.models.prices import Price, worst_case
from rsi.models.throttle import Throttle
from rsi.models.transport import Response, Transport
from rsi.models.wire import Body, Choice, Completion, Wire

FIRST_WAIT_S = 0.5
NOTICEABLE_S = 0.1
FLAW_RETRIES = 2
ADAPTATIONS = 4
ABOUT_TOOLS = re.compile(r"\btools?(\b|_)|function.calling", re.IGNORECASE)


@dataclass
class _Bill:
    """What is known of one attempt. Until more is known, it cost all that was reserved."""

    usd: float
    reply: str = ""
    usage: Usage = field(default_factory=Usage)


@dataclass
class _AllThought(Failure):
    """Cut off before any text: reasoning used up a cap that was meant for the visible reply."""


@dataclass
class _ToolsRefused(Failure):
    pass


@dataclass(frozen=True)
class Client:
    name: str
    wire: Wire
    transport: Transport
    price: Price
    max_tokens: int
    account: Account
    stop: Event
    sleep: Callable[[float], object]
    on_delay: Callable[[], None] = lambda: None
    throttle: Throttle = field(default_factory=Throttle)

    def complete(self, request: Request) -> Reply:
        cap = min(request.max_tokens or self.max_tokens, self.max_tokens)
        failures: Counter[str] = Counter()
        while not self.stop.is_set():
            # A call keeps its turn while it backs off, so that no other takes its place.
            with self.throttle.turn(self.stop, self.on_delay) as turn:
                try:
                    reply = self._attempt(replace(request, max_tokens=cap), cap)
                except _ToolsRefused as failure:
                    raise NoTools(failure.cause) from None
                except Failure as failure:
                    kind = "flaw" if failure.flaw else failure.fix
                    failures[kind] += 1
                    count = self.throttle.refused(turn) if failure.crowded else failures[kind]
                    self._wait_or_give_up(failure, count)
                    if isinstance(failure, _AllThought):
                        cap = self.max_tokens
                else:
                    self.throttle.answered()
                    return reply
        raise Stopped

    def _wait_or_give_up(self, failure: Failure, count: int) -> None:
        if count > failure.retries:
            if failure.flaw:
                raise BadReply(failure.flaw, str(failure)) from None
            raise ProviderError(f"{self.name} at {self.wire.url}: {failure}") from None
        if not failure.flaw:
            backoff_s = FIRST_WAIT_S * 2 ** (count - 1)
            self.on_delay()
            self.sleep(backoff_s if failure.wait_s is None else failure.wait_s)

    def _attempt(self, request: Request, cap: int) -> Reply:
        body = self.wire.write(request)
        sent = self.transport.encode(body)
        most_output = cap * min(request.choices, self.wire.most_choices)
        with self._billed(sent, worst_case(self.price, sent, most_output)) as bill:
            response = self.transport.post(self.wire.url, self.wire.headers, sent)
            bill.reply = response.text
            if response.status != 200:
                raise self._rejection(response, body)
            completion = self._read(request, response.text)
            if completion.usage:
                bill.usage, bill.usd = completion.usage, self.price(completion.usage)
            if completion.usd is not None:
                bill.usd = completion.usd
            if completion.error:
                status, text = completion.error
                failure = self._rejection(replace(response, status=status, text=text), body)
                raise replace(failure, billed=True)
            for choice in completion.choices:
                if choice.calls and not choice.flaw:
                    return Reply((choice.text,), bill.usage, choice.calls, choice.echo)
            return Reply(_whole_texts(completion.choices, request.stop, cap), bill.usage)

    @contextmanager
    def _billed(self, sent: str, usd: float) -> Iterator[_Bill]:
        asked = time.monotonic()
        call = self.account.reserve(self.name, sent, usd)
        bill, started = _Bill(usd), time.monotonic()
        if started - asked > NOTICEABLE_S:  # it waited for the money that other calls held
            self.on_delay()
        error: str | None = "interrupted"
        try:
            yield bill
            error = None
        except Failure as failure:
            error = f"{failure.flaw}: {failure.cause}" if failure.flaw else failure.cause
            if not failure.billed:
                bill.usd = 0
            raise
        finally:
            seconds = time.monotonic() - started
            self.account.settle(call, Receipt(bill.reply, bill.usd, seconds, bill.usage, error))

    def _rejection(self, response: Response, sent: Body) -> Failure:
        key_env = self.transport.endpoint.key_env
        failure = diagnose(response.status, response.headers, response.text, key_env, time.time())
        if response.status in (400, 422) and self.wire.adapt(sent, response.text):
            return replace(failure, retries=ADAPTATIONS, wait_s=0)
        may_be_tools = "tools" in sent and response.status in (400, 404, 422, 500)
        if may_be_tools and not failure.flaw and ABOUT_TOOLS.search(response.text):
            return _ToolsRefused(failure.cause, failure.fix, billed=failure.billed)
        return failure

    def _read(self, request: Request, text: str) -> Completion:
        try:
            return self.wire.read(request, text)
        except ValueError:
            cause = f"the answer is no chat reply, {quote(text)}"
            raise Failure(cause, "check base_url and kind", retries=1, billed=True) from None


def _whole_texts(choices: Sequence[Choice], stops: Sequence[str], cap: int) -> tuple[str, ...]:
    ended = [_end_at_stop(choice, stops) for choice in choices]
    if texts := tuple(choice.text for choice in ended if choice.text.strip() and not choice.flaw):
        return texts
    raise replace(_flaw(ended[0] if ended else Choice(""), cap), billed=True)


def _end_at_stop(choice: Choice, stops: Sequence[str]) -> Choice:
    """Few servers are sent the stops. A reply that reached one before its cap is whole."""
    ends = [choice.text.index(stop) for stop in stops if stop in choice.text]
    if ends and choice.flaw in (None, "cut-off"):
        return Choice(choice.text[: min(ends)])
    return choice


def _flaw(choice: Choice, cap: int) -> Failure:
    match choice.flaw:
        case "too-long":
            return too_long(choice.text)
        case "refused":
            cause = f"the model refused, {quote(choice.text)}"
            return Failure(cause, "reword the prompt, or try another model", flaw="refused")
        case "cut-off":
            failure = Failure if choice.text.strip() or choice.calls else _AllThought
            cause = f"the reply was cut off at {cap} tokens, or at the end of the context"
            return failure(cause, "raise max_tokens", FLAW_RETRIES, flaw="cut-off")
        case _:
            return Failure("the reply was empty", "try another model", FLAW_RETRIES, flaw="empty")
