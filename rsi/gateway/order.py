"""What a solver may ask for: OpenAI's chat request, less all whose price has no bound.

Images, web search, priority tiers and routing to other models are refused by being left out.
"""

from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, field_validator

from rsi.models.wire import Body

M = TypeVar("M", bound=BaseModel)

_KEPT_BY_THE_PROVIDER = ("user", "store", "metadata", "safety_identifier", "prompt_cache_key")


class Refusal(Exception):
    """The solver's own mistake. It is told so, and its run goes on."""

    def __init__(self, message: str, status: int = 400, code: str = "invalid_request") -> None:
        super().__init__(message)
        self.status, self.code = status, code

    @property
    def body(self) -> Body:
        return {"error": {"message": str(self), "type": self.code, "code": self.code}}


class _Function(BaseModel):
    name: str
    arguments: str


class Call(BaseModel):
    id: str
    type: Literal["function"] = "function"
    function: _Function
    extra_content: Any = None


class Turn(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | None = None
    name: str | None = None
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None
    reasoning_content: str | None = None
    reasoning_details: list[dict[str, Any]] | None = None

    @field_validator("content", mode="before")
    @classmethod
    def _join_parts(cls, content: Any) -> Any:
        if not isinstance(content, list):
            return content
        texts = [part.get("text") if isinstance(part, dict) else None for part in content]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("only text parts are served")
        return "\n".join(map(str, texts))


class _Signature(BaseModel):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}
    strict: bool | None = None


class Tool(BaseModel):
    type: Literal["function"]
    function: _Signature


class _Name(BaseModel):
    name: str


class NamedTool(BaseModel):
    type: Literal["function"]
    function: _Name


class Order(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    # The gateway acts on these itself.
    model: str | None = None
    max_tokens: PositiveInt | None = None
    max_completion_tokens: PositiveInt | None = None
    stream: bool | None = None
    stream_options: dict[str, Any] | None = None

    messages: list[Turn] = Field(min_length=1)
    n: int | None = Field(default=None, ge=1, le=16)
    tools: list[Tool] | None = None
    tool_choice: Literal["auto", "none", "required"] | NamedTool | None = None
    parallel_tool_calls: bool | None = None
    response_format: dict[str, Any] | None = None
    stop: str | list[str] | None = None
    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    frequency_penalty: float | None = None
    presence_penalty: float | None = None
    logit_bias: dict[str, float] | None = None
    logprobs: bool | None = None
    top_logprobs: int | None = None
    reasoning_effort: str | None = None
    verbosity: str | None = None

    @classmethod
    def read(cls, body: Any) -> "Order":
        order = validated(cls, body)
        if order.messages[0].role == "tool":
            raise Refusal("the first message is a tool's result; send the call before it")
        return order

    def forwarded(self) -> Body:
        own = {"model", "max_tokens", "max_completion_tokens", "stream", "stream_options"}
        body = self.model_dump(exclude=own, exclude_none=True)
        return body | {"messages": [{"content": ""} | turn for turn in body["messages"]]}


def validated(shape: type[M], body: Any) -> M:
    if isinstance(body, dict):  # one run must leave nothing there for another
        body = {key: value for key, value in body.items() if key not in _KEPT_BY_THE_PROVIDER}
    try:
        return shape.model_validate(body)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        where = ".".join(map(str, error["loc"])) or "the request"
        if error["type"] == "extra_forbidden":
            raise Refusal(f"the gateway does not serve {where}; leave it out") from None
        raise Refusal(f"{where}: {error['msg'].removeprefix('Value error, ')}") from None
