"""Thrift messages as bytes, for tests that send what no client would."""

import struct


def message(name: bytes, body: bytes = b"\0", kind: int = 1) -> bytes:
    return struct.pack(">HHI", 0x8001, kind, len(name)) + name + struct.pack(">I", 1) + body


def framed(payload: bytes) -> bytes:
    return struct.pack(">I", len(payload)) + payload


def string(field: int, text: bytes) -> bytes:
    return struct.pack(">BHI", 11, field, len(text)) + text
