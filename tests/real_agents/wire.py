"""As much of the three vendors' APIs as their CLIs need: Messages, Responses and generateContent."""

import json
import time

from tests.real_agents.steps import Call, JavaScript, Reasoning

# Codex picks its tools by the model's name. Under a name that it does not know, it calls them as plain functions.
CODEX_MODEL, PLAIN_CODEX_MODEL = "gpt-6.3-astra", "mock-model"

_ROUTE = {"complexity_reasoning": "x", "complexity_score": 1, "reasoning": "x", "next_speaker": "user"}


def _candidate(part, **more):
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}]}


GEMINI_ROUTING = _candidate({"text": json.dumps(_ROUTE | {"model_choice": "flash"})}, finishReason="STOP")


def asks_for_title(cli, body):
    return {"claude": not body.get("tools"), "codex": bool((body.get("text") or {}).get("format"))}.get(cli, False)


def newest_text(cli, body):
    """The text that follows the model's last output."""
    texts = []
    for message in body.get({"claude": "messages", "codex": "input", "gemini": "contents"}[cli], []):
        if message.get("role") in ("assistant", "model") or message.get("type", "").endswith("_call"):
            texts = []
        elif message.get("role") in ("user", "system"):
            parts = message.get("content") or message.get("parts") or []
            texts += [parts] if isinstance(parts, str) else [part["text"] for part in parts if "text" in part]
    return "\n".join(texts)


def usage_limit(cli, step):
    """The body and headers of a 429 that a CLI does not retry."""
    resets = int(time.time()) + step.seconds
    if cli == "codex":
        return {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets}}, {}
    if cli == "gemini":
        violations = [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]
        details = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": violations}]
        if step.told:
            cause = {"reason": "QUOTA_EXHAUSTED", "domain": "cloudcode-pa.googleapis.com"}
            details = [
                {"@type": "type.googleapis.com/google.rpc.ErrorInfo", **cause},
                {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{step.seconds}s"},
            ]
        return {"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "(mock)", "details": details}}, {}
    return {"type": "error", "error": {"type": "rate_limit_error", "message": "(mock)"}}, {
        "x-should-retry": "false",
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": resets,
    }


def failure(cli, step):
    """The body and headers of an error."""
    if cli == "gemini":
        return {"error": {"code": step.status, "status": "INVALID_ARGUMENT", "message": step.message}}, {}
    error = {"type": "invalid_request_error", "message": step.message}
    return {"type": "error", "error": error}, {"x-should-retry": "false"}


def _claude(body, step, number):
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": step.tokens, "output_tokens": 1}}}
    for index, part in enumerate(step.parts):
        if isinstance(part, Call):
            block = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": part.name, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}]
        elif isinstance(part, Reasoning):
            block = {"type": "thinking", "thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": part.text}, {"type": "signature_delta", "signature": "x"}]
        else:
            block = {"type": "text", "text": ""}
            deltas = ({"type": "text_delta", "text": chunk} for chunk in part.chunks())
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if not step.cut:
        stop = {"stop_reason": "tool_use" if any(isinstance(part, Call) for part in step.parts) else "end_turn"}
        yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 5}}
        yield {"type": "message_stop"}


def _codex(body, step, number):
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    for index, part in enumerate(step.parts):
        mark = f"{number}_{index}"
        if isinstance(part, Call | JavaScript):
            item = _codex_call(body, part) | {"call_id": f"call_{mark}"}
        elif isinstance(part, Reasoning):
            item = {"type": "reasoning", "id": f"rs_{mark}", "summary": [{"type": "summary_text", "text": part.text}]}
        else:
            item, text = {"type": "message", "role": "assistant", "id": f"msg_{mark}", "content": []}, ""
            item["phase"] = "final_answer" if part is step.parts[-1] else "commentary"
            yield {"type": "response.output_item.added", "item": item}
            for chunk in part.chunks():
                text += chunk
                yield {"type": "response.output_text.delta", "delta": chunk}
            item["content"] = [{"type": "output_text", "text": text}]
        yield {"type": "response.output_item.done", "item": item}
    if not step.cut:
        usage = {"input_tokens": step.tokens, "output_tokens": 5, "total_tokens": step.tokens + 5}
        yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def _codex_call(body, call):
    """Make the call as this model would: a real one calls its tools from JavaScript."""
    if isinstance(call, Call) and body["model"] != PLAIN_CODEX_MODEL and not call.direct:
        name = f"{call.namespace}__{call.name}" if call.namespace else call.name
        call = JavaScript(f"text(await tools.{name}({json.dumps(call.arguments)}));")
    if isinstance(call, JavaScript):
        return {"type": "custom_tool_call", "name": "exec", "input": call.source}
    item = {"type": "function_call", "name": call.name, "arguments": json.dumps(call.arguments)}
    return item | ({"namespace": call.namespace} if call.namespace else {})


def _gemini(body, step, number):
    for part in step.parts:
        if isinstance(part, Call):
            yield _candidate({"functionCall": {"name": part.name, "args": part.arguments}})
        elif isinstance(part, Reasoning):
            yield _candidate({"text": part.text, "thought": True})
        else:
            yield from (_candidate({"text": chunk}) for chunk in part.chunks())
    if not step.cut:
        usage = {"promptTokenCount": step.tokens, "candidatesTokenCount": 5, "totalTokenCount": step.tokens + 5}
        yield _candidate({"text": ""}, finishReason="STOP") | {"usageMetadata": usage}


STREAMS = {"claude": _claude, "codex": _codex, "gemini": _gemini}
