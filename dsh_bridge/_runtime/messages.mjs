// The messages of a session's history.

/** Not the source `user`, which passes for a person's words, nor `plugin`, which dsh 0.2 refuses. */
export function ownMessage(row, text) {
  const source = { kind: `plugin:${row.name}` }
  return { id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
}

export function textOf({ content }) {
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n')
}

/** What `read` makes of a session's log, whether or not the session is open. */
export async function withLog(ctx, sessionId, read) {
  const log = await ctx.get('sessionQuery').observeSession(sessionId, { projectionMode: 'none' })
  try {
    return read(log)
  } finally {
    log[Symbol.dispose]()
  }
}
