// Writing to a session, and hearing of it. What its events say is for Python to read.

/** Not the source `user`, which passes for a person's words, nor `plugin`, which dsh 0.2 refuses. */
export function ownMessage(row, text, details) {
  const source = { kind: `plugin:${row.name}`, ...details }
  return { id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
}

/** Tell `listener` which session has logged an event of one of these types. */
export function onEvents(ctx, types, listener) {
  return ctx.on('session/event', (session, { type }) => {
    if (types.includes(type)) listener(session)
  })
}
