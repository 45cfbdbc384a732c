"""As much of the three vendors' APIs as their CLIs need: Messages, Responses and generateContent."""

import json
import time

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


def usage_limit(cli):
    """The body and headers of a 429 that a CLI does not retry."""
    resets = int(time.time()) + 7200
    if cli == "codex":
        return {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets}}, {}
    if cli == "gemini":
        violations = [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]
        details = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": violations}]
        return {"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "(mock)", "details": details}}, {}
    return {"type": "error", "error": {"type": "rate_limit_error", "message": "(mock)"}}, {
        "x-should-retry": "false",
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": resets,
    }


def _claude(body, chunks, call, number):
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": 10, "output_tokens": 1}}}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call.name, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}]
    else:
        block, deltas = {"type": "text", "text": ""}, ({"type": "text_delta", "text": chunk} for chunk in chunks)
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 5}}
    yield {"type": "message_stop"}


def _codex(body, chunks, call, number):
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    if call:
        arguments = json.dumps(call.arguments)
        item = {"type": "function_call", "call_id": f"call_{number}", "name": call.name, "arguments": arguments}
        item |= {"namespace": call.namespace} if call.namespace else {}
    else:
        item, text = {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": []}, ""
        yield {"type": "response.output_item.added", "item": item}
        for chunk in chunks:
            text += chunk
            yield {"type": "response.output_text.delta", "delta": chunk}
        item["content"] = [{"type": "output_text", "text": text}]
    yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def _gemini(body, chunks, call, number):
    if call:
        yield _candidate({"functionCall": {"name": call.name, "args": call.arguments}})
    for chunk in chunks:
        yield _candidate({"text": chunk})
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    yield _candidate({"text": ""}, finishReason="STOP") | {"usageMetadata": usage}


STREAMS = {"claude": _claude, "codex": _codex, "gemini": _gemini}
