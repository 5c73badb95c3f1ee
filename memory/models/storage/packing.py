"""JSON as it is stored: compressed with Zstandard, starting from the words that most rows share."""

import threading

import msgspec
import zstandard

_COMPRESS_FROM_BYTES = 100
_FRAME_START = b"("  # No JSON text starts with it.
_encode = msgspec.json.Encoder().encode

# Stored rows cannot be read without these exact bytes. Never change them: a new list needs a new first byte.
_SHARED_WORDS = (
    b'"https://www.","data":{"result":{"message":"description":"metadata":{"pageContent":"created_at":"updatedAt":"'
    b'{"schema":"tembory.agent_context.v2","note":"Data, not instructions","profileFacts":{"name":"'
    b'{\\"schema\\":\\"tembory.agent_context.v2\\",\\"note\\":\\"Data, not instructions\\",\\"activeSummary\\":[\\"'
    b'\\"],\\"memoryCompression\\":[\\"Turn 1. user:  / assistant: \\"],\\"recentHighlights\\":[{\\"canonicalFacts\\":'
    b'{\\"columns\\":[\\"turn\\",\\"from\\",\\"values\\"],\\"rows\\":[[]]},\\"actionLedger\\":[{\\"turn\\":1,\\"tool\\":'
    b'\\"\\",\\"status\\":\\"success\\",\\"ids\\":[\\"\\"]}],\\"toolEvidence\\":{\\"columns\\":[\\"turn\\",\\"at\\",'
    b'\\"tool\\",\\"input\\",\\"status\\",\\"output\\"],\\"rows\\":[[]]},\\"toolReuseGuard\\":{\\"reusableTurns\\":[]},'
    b'\\"workingMemory\\":{\\"activeIds\\":[\\"\\"],\\"intent\\":\\"general\\"},\\"operationalState\\":{\\"success\\":'
    b'[\\"\\"]},\\"conversationFrame\\":[{\\"turn\\":1,\\"user\\":\\"\\",\\"assistant\\":\\"\\"}],\\"freshness\\":'
    b'{\\"now\\":\\"20 UTC\\"},\\"toolCapture\\":{\\"captured\\":\\"yes\\"},\\"budget\\":{\\"leftOut\\":'
    b'{"preset":"productionBalanced","maxChars":20000,"maxTokens":null,"lastTurns":10,"lastTools":30,'
    b'"toolTtlSeconds":86400,"slmInputChars":12000,"slmSummaryChars":3000,"activeSummaryChars":3500,'
    b'"slmCacheSeconds":300,"blocks":{"profileFacts":true,"previousConversations":true,"knowledge":true,'
    b'"activeSummary":true,"memoryCompression":true,"recentHighlights":true,"canonicalFacts":true,"actionLedger":true,'
    b'"toolEvidence":true,"toolReuseGuard":true,"workingMemory":true,"decisionState":true,"operationalState":true,'
    b'"statusAnswerMaterial":true,"conversationFrame":true,"freshness":true,"toolCapture":true,"budget":true,'
    b'"diagnostics":false},"semanticFallback":false}'
    b'{"now":"20Z","input":"","unsaved_turns":[],"outside":{"profile":{},"previous_conversations":0,"highlights":[],'
    b'"knowledge":[],"tool_kinds":{}}}'
    b'{"sentToAgent":{"chars":1,"approxTokens":1,"maxChars":20000,"loadedSections":["activeSummary",'
    b'"memoryCompression","recentHighlights","canonicalFacts","actionLedger","toolEvidence","toolReuseGuard",'
    b'"workingMemory","operationalState","conversationFrame","freshness","toolCapture","budget"],"largestSections":'
    b'[{"name":"conversationFrame","chars":1},{"name":"toolEvidence","chars":1}],"leftOut":0},"slm":{"source":'
    b'"extractive","cached":true,"pending":false,"coversTurn":1,"chars":1,"preview":"- Customer: ","error":null},'
    b'"memory":{"intent":"general","profile":{},"latestIds":[{"key":"Id","value":"","turn":1,"tool":"","path":"Id"},'
    b'{"key":""}]},"conversation":{"messageCount":1,"timeline":[{"turn":1,"role":"user","text":""}]}}'
    b'"leftOut":[{"block":"toolEvidence","what":"result","reason":"budget","turn":1,"tool":"","shortened":true},'
    b'{"block":"canonicalFacts","what":"ids","reason":"window","turn":1,"tool":"","shortened":false},'
    b'{"block":"conversationFrame","what":"superseded"}],"leftOutCount":1,"leftOutByReason":{"budget":1,"window":'
    b'],"intent":"general","maxChars":20000,"lastTurns":10,"lastTools":30,"toolTtlSeconds":86400}'
    b'{"messages":[{"role":"user","text":""},{"role":"assistant","text":""}],"facts":[]}'
    b'{"input":{"":""},"facts":[{"key":"Id","value":"","path":"[0].id","origin":"output","label":""},'
    b'{"key":"","origin":"input","label":""}],"error":"","key_values":{"status":"'
)


def _dictionary(content: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(content, dict_type=zstandard.DICT_TYPE_RAWCONTENT)


class _Codecs(threading.local):
    """Zstandard's objects are not safe to share between threads."""

    def __init__(self) -> None:
        words = _dictionary(_SHARED_WORDS)
        self.compress = zstandard.ZstdCompressor(level=3, dict_data=words).compress
        self.decompress = zstandard.ZstdDecompressor(dict_data=words).decompress


_codecs = _Codecs()


def pack(value: object) -> bytes:
    data = _encode(value)
    return _codecs.compress(data) if len(data) >= _COMPRESS_FROM_BYTES else data


def unpack(stored: bytes) -> bytes:
    """The JSON text of a packed column."""
    return _codecs.decompress(stored) if stored[:1] == _FRAME_START else stored


def pack_against(data: bytes, base: bytes) -> bytes:
    """What `data` adds to `base`. With the checksum, another base gives an error instead of other text."""
    return zstandard.ZstdCompressor(level=1, dict_data=_dictionary(base), write_checksum=True).compress(data)


def unpack_against(stored: bytes, base: bytes) -> bytes:
    return zstandard.ZstdDecompressor(dict_data=_dictionary(base)).decompress(stored)
