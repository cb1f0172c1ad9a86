"""Names that dsh uses in its logs."""

NEWEST_FORMAT = 4

# Rows of formats v0 and v1 that stand for one event per item of this list.
PACKED = {"text-chunks": "texts", "reasoning-chunks": "texts", "tool-call-chunks": "args"}

# Events that only keep dsh's books, and hold no text of their own.
BOOKKEEPING = frozenset(
    {
        "agent-preset/selected",
        "approval/policy",
        "compaction/end",
        "compaction/prune",
        "compaction/start",
        "image/offload",
        "llm/retry-started",
        "model/selection",
        "permission/preset",
        "plan/mode",
        "session-log-deepseek/delivery-accepted",
        "session/end-seed",
        "session/title-llm-request",
        "step/start",
        "subagent/model-selection-policy",
    }
)

# Events that make no step. Any type that is neither handled nor listed here is unknown.
ROUTINE = BOOKKEEPING | frozenset(
    {
        "agent/inbox/spliced",
        "deliverables/presented",
        "developer/message",
        "environment/change",  # of dsh 0.4; its shape is not known, so nothing is read from it
        "feedback/message-delete",
        "feedback/message-put",
        "feedback/record",
        "hook/invoked",
        "hook/result",
        "job/registered",
        "request/context",
        "request/header",
        "schedule/change",
        "system/message",
        "team/member",
        "team/message/delivered",
        "team/message/queued",
        "team/task",
        "tool-workflow/agent-end",
        "tool-workflow/run-end",
        "tool-workflow/run-start",
        "web/deepseek-search-llm-request",
    }
)

# Sources of messages which report on work done elsewhere.
NOTICES = frozenset({"subagent-settled", "tool-jobs", "agent-message"})
