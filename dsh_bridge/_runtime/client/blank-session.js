// Until a session has had a turn, dsh draws no chat, and so no card. There the latest command's
// card goes above the composer.

import { useEffect, useRef, useSyncExternalStore } from 'react'
import { poll } from './api.js'
import bundle from './bundle.json'
import { Card } from './card.js'
import { h } from './elements.js'
import { fill, usePage } from './slots.js'

const LOOKS_FOR_A_START = 12
const COMMANDS = bundle.rows.flatMap((row) => row.commands.map((command) => command.name))

// By session. It is kept out of React, because a question takes the composer's place meanwhile.
const nodes = new Map()
const listeners = new Set()

function show(session, node) {
  nodes.set(session, node)
  for (const listener of listeners) listener()
}

function subscribe(listener) {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

export function mountBlankSession(ctx) {
  ctx.on('command/executed', (session, name, outcome) => {
    if (!COMMANDS.includes(name)) return show(session, undefined)
    poll('latest', { session }, (latest) => {
      show(session, { commandId: latest?.commandId ?? '', name, outcome })
    })
  })
  fill(ctx, { name: 'conversation.input.dock', id: bundle.package, order: 50 }, Dock)
}

function Dock({ sessionId, session, input }) {
  const { t } = usePage()
  const node = useSyncExternalStore(subscribe, () => nodes.get(sessionId))
  const blank = session.blank && !session.running

  // dsh announces a command's end but not its start, and a first run can take a minute. A start
  // shows only in the composer, which locks or empties.
  const composing = input.draft !== '' && input.phase !== 'submitting'
  const wasComposing = useRef(false)
  useEffect(() => {
    const sent = wasComposing.current && !composing
    wasComposing.current = composing
    if (!blank || !sent) return
    let looks = 0
    return poll('latest', { session: sessionId }, (latest) => {
      if (latest?.running) show(sessionId, latest)
      return !latest?.running && ++looks < LOOKS_FOR_A_START
    })
  }, [blank, composing, sessionId])

  if (!blank || !node) return null
  const onDismiss = () => show(sessionId, undefined)
  return h(
    'div',
    { className: 'dock' },
    h(Card, { key: node.commandId, sessionId, node, onDismiss }),
    h('p', { className: 'hint' }, t('blankSession')),
  )
}
