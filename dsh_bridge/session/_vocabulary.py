"""Names that dsh uses in its logs."""

NEWEST_FORMAT = 4

# Rows of formats v0 and v1 that stand for one event per item of this list.
PACKED = {"text-chunks": "texts", "reasoning-chunks": "texts", "tool-call-chunks": "args"}

# Events that repeat others or only keep dsh's books. Any type not handled or listed is unknown.
ROUTINE = frozenset(
    {
        "agent-preset/selected",
        "agent/inbox/spliced",
        "approval/policy",
        "compaction/end",
        "compaction/prune",
        "compaction/start",
        "deliverables/presented",
        "developer/message",
        "feedback/message-delete",
        "feedback/message-put",
        "feedback/record",
        "goal/change",
        "hook/invoked",
        "hook/result",
        "image/offload",
        "job/registered",
        "llm/retry-started",
        "model/selection",
        "permission/preset",
        "plan/mode",
        "request/context",
        "request/header",
        "sandbox/mode",
        "schedule/change",
        "session-log-deepseek/delivery-accepted",
        "session/title-llm-request",
        "step/start",
        "subagent/model-selection-policy",
        "system/message",
        "team/member",
        "team/message/delivered",
        "team/message/queued",
        "team/task",
        "tool-workflow/agent-end",
        "tool-workflow/run-end",
        "tool-workflow/run-start",
        "web/deepseek-search-llm-request",
        "workspace/changes",
    }
)

# Sources of messages which report on work done elsewhere.
NOTICES = frozenset({"subagent-settled", "tool-jobs", "agent-message"})
