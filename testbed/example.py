"""Summaries of examples/session.jsonl, written by a model that had read all of it."""

from dsh_bridge.session import read_session
from testbed import REPOSITORY

SESSION = read_session(REPOSITORY / "examples" / "session.jsonl")

SUMMARY = {
    "title": "Double charges after gateway timeouts are fixed",
    "duration": "2 min 27 s",
    "summary": "Customers were charged twice because every retry sent a new idempotency key [#17]. "
    "The key now comes from the order [#53], and all 43 tests pass [#58]. "
    "Refunds for 17 orders still wait for finance [#89].",
    "key_steps": [
        "Found two charges for order 8841 under different keys [#12].",
        "Reproduced the bug with two tests in `tests/test_retry.py` [#33] [#38].",
        "A first fix, one random key per call, still charged a requeued order twice [#48].",
    ],
    "decisions": [
        "Use the order id as the key, since storing one would need a migration [#62].",
    ],
    "outcomes": [
        "Committed as `4f2a9c1`, with ruff clean [#69] [#74].",
        "17 orders were overcharged by 912.50 in total, and none is refunded yet [#79] [#89].",
    ],
}

SUMMARY_ZH = {
    "title": "网关超时后的重复扣款已修复",
    "duration": "2 分 27 秒",
    "summary": "每次重试都会生成新的幂等键，导致客户被重复扣款 [#17]。"
    "现在幂等键由订单决定 [#53]，43 项测试全部通过 [#58]。17 笔订单的退款仍在等待财务确认 [#89]。",
    "key_steps": [
        "查到订单 8841 有两笔扣款，幂等键各不相同 [#12]。",
        "在 `tests/test_retry.py` 中用两个测试复现了问题 [#33] [#38]。",
        "第一次修复改为每次调用只生成一个随机键，但重新入队的订单仍被扣款两次 [#48]。",
    ],
    "decisions": ["用订单号作幂等键，因为另行保存键需要做数据迁移 [#62]。"],
    "outcomes": [
        "已提交为 `4f2a9c1`，ruff 检查通过 [#69] [#74]。",
        "17 笔订单共多扣 912.50，尚未退款 [#79] [#89]。",
    ],
}

PULL_REQUEST = {
    "title": "Use one idempotency key per order",
    "why": "Every retry sent a new idempotency key, so a timeout charged twice [#17] [#12].",
    "changes": [
        "`billing/charge.py` derives the key from the order id [#53].",
        "`tests/test_retry.py` covers a timeout and a requeued order [#33].",
    ],
    "testing": "All 43 tests pass [#58], and `ruff check .` is clean [#69].",
    "risks": ["17 overcharged orders are not refunded by this change [#89]."],
}

HANDOFF = {
    "goal": "Stop double charges after gateway timeouts, then see to the customers hit [#2] [#67].",
    "state": "The fix is committed as `4f2a9c1` [#74]. `pytest -q --tb=short` passes [#58].",
    "constraints": ["Keep retries on [#31].", "Refund nobody until finance signs off [#67]."],
    "decisions": ["The key comes from the order id, which needs no migration [#62]."],
    "dead_ends": ["One random key per call still charges a requeued order twice [#48]."],
    "next_steps": ["Refund the 17 orders once finance signs off [#85]."],
}

# For examples/custom-schema.json. Its last four statements are wrong on purpose, one of each kind.
REVIEW = {
    "title": "Review of the retry fix",
    "verdict": "needs work",
    "overview": "The key now comes from the order [#53].",
    "findings": [
        {"file": "billing/charge.py", "severity": "low", "note": "The import is gone [#53]."},
        {"file": "billing/worker.py", "severity": "high", "note": "It requeues 500 times [#22]."},
    ],
    "testing": {
        "done": ["All tests pass [#38].", "A load test ran [#9999]."],
        "missing": ["Nothing was run against the real gateway."],
    },
}
