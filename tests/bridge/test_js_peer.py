"""The JavaScript end of the wire, under Node alone."""

import json
import shutil
import subprocess

import pytest

from dsh_bridge._peer import MAX_FRAME_BYTES
from tests.support.shared import REPOSITORY

NODE = shutil.which("node")
pytestmark = pytest.mark.skipif(not NODE, reason="needs Node")

PRELUDE = """
import { Peer, MAX_FRAME_BYTES } from './dsh_bridge/_runtime/peer.mjs'
const sent = []
const methods = { echo: ({ text }) => text, large: ({ size }) => 'x'.repeat(size) }
const connect = () => new Peer({ write: (line) => sent.push(JSON.parse(line)) }, methods)
const frame = (method, params) => JSON.stringify({ jsonrpc: '2.0', id: 1, method, params })
const show = (value) => setImmediate(() => console.log(JSON.stringify(value)))
"""


def shown_by(script):
    command = [NODE, "--input-type=module", "-e", PRELUDE + script]
    return json.loads(subprocess.check_output(command, cwd=REPOSITORY))


def test_frames_survive_being_cut_at_every_byte():
    replies = shown_by(r"""
        const bytes = Buffer.from(`chatter\n${frame('echo', { text: '中\u2028🙂' })}\r\n`)
        for (let cut = 0; cut <= bytes.length; cut++) {
          const peer = connect()
          peer.feed(bytes.subarray(0, cut))
          peer.feed(bytes.subarray(cut))
        }
        show({ cuts: bytes.length + 1, sent })
    """)
    assert [reply["result"] for reply in replies["sent"]] == ["中\u2028🙂"] * replies["cuts"]


def test_a_notification_is_heard_and_never_answered():
    assert shown_by(r"""
        const heard = []
        Object.assign(methods, { note: ({ text }) => heard.push(text), bad: () => null.field })
        for (const method of ['bad', 'unknown', 'note']) {
          const line = JSON.stringify({ jsonrpc: '2.0', method, params: { text: 'hi' } })
          connect().feed(Buffer.from(`${line}\n`))
        }
        show({ heard, sent })
    """) == {"heard": ["hi"], "sent": []}


def test_its_limit_is_pythons_in_both_directions():
    assert shown_by(r"""
        const takes = (size, end) => {
          try {
            connect().feed(Buffer.from(' '.repeat(size) + end))
            return true
          } catch (error) {
            return error.code
          }
        }
        const limit = MAX_FRAME_BYTES
        connect().feed(Buffer.from(`${frame('large', { size: limit })}\n`))
        await new Promise(setImmediate)
        const refusal = sent[0].error.data.code
        show([limit, takes(limit - 1, '\n'), takes(limit, '\n'), takes(limit, ''), refusal])
    """) == [MAX_FRAME_BYTES, True, *["FRAME_TOO_LARGE"] * 3]
