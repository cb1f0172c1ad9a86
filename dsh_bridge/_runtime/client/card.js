// A command's card in the chat, in place of dsh's one grey line.

import { useEffect } from 'react'
import { ask, tell, useAnswer } from './api.js'
import { Buttons, Reply, Result } from './card-result.js'
import { Button, h, Icon, useTimeout } from './elements.js'
import { openPanel } from './panels.js'
import { usePage } from './slots.js'
import { createStore } from './store.js'

const LIVE = ['running', 'cancelling']
const POLL_MS = 250
const RETRY_MS = 2000

// A card that is drawn again, as after a change of session, need not ask again.
const ended = new Map()
const opened = new Set()

// The id of the command that was last run from this page, until its card has opened its panel.
export const justRun = createStore()

/** `node.outcome` is dsh's record of the reply. The rest comes from the host half. */
export function Card({ sessionId, node, onDismiss }) {
  const { t } = usePage()
  const { commandId, name, args, outcome } = node
  const card = useCard(commandId, Boolean(outcome))
  useOpening(commandId, sessionId, card?.result?.panel)
  const state = stateOf(card, outcome)
  const live = LIVE.includes(state)
  const cancel = () => tell('cancel', { id: commandId })

  return h(
    'section',
    { className: 'card', 'data-state': state, 'aria-label': `/${name}` },
    h(
      'header',
      null,
      h(Icon, { name: live ? 'spinner' : 'command' }),
      h('span', { className: 'command-line' }, `/${name}${args ?? ''}`),
      h('span', { className: 'state', role: 'status' }, state !== 'loading' && t(state)),
      live && h(Button, { onClick: cancel, disabled: state === 'cancelling' }, t('cancel')),
      !live && onDismiss && h(Button, { onClick: onDismiss }, t('dismiss')),
    ),
    h(Body, { state, card, outcome, sessionId, commandId }),
  )
}

function Body({ state, card, outcome, sessionId, commandId }) {
  const { t } = usePage()
  if (state === 'loading') return null
  if (LIVE.includes(state)) return card?.progress && h(Progress, { ...card.progress, sessionId })
  if (card.result) {
    const error = state === 'failed' && outcome.text
    return h(Result, { ...card.result, path: card.path, error, sessionId, commandId })
  }
  if (state === 'interrupted') {
    const why = t(card.phase === 'unknown' ? 'dshStopped' : 'pageLeft')
    return h(Reply, { text: `${why}\n${card.reply ?? ''}` })
  }
  return outcome?.text && h(Reply, { text: outcome.text })
}

function stateOf(card, outcome) {
  if (!card) return outcome ? 'loading' : 'running'
  const { phase, result } = card
  if (phase === 'interrupted') return result ? 'done' : phase
  if (!outcome) {
    // dsh logs no end for a command that was running when it was killed.
    if (phase === 'unknown') return 'interrupted'
    return phase === 'cancelling' ? phase : 'running'
  }
  if (LIVE.includes(phase)) return 'loading'
  if (outcome.kind === 'success') return 'done'
  return phase === 'cancelled' ? phase : 'failed'
}

/** It polls: a held request for each card would use up the six connections that a browser allows. */
function useCard(id, replied) {
  const request = async () => ({ value: ended.get(id) ?? (await ask('card', { id })) })
  const { value, error, loading, onRetry } = useAnswer(request, `${id} ${replied}`)
  if (value && !loading && !error && !LIVE.includes(value.phase)) ended.set(id, value)
  const card = ended.get(id) ?? (error && replied && { phase: 'unknown' }) // the reply's text will do
  useTimeout(!card && !loading && (error ? RETRY_MS : POLL_MS), onRetry)
  return card || value
}

/** Open the card's panel once, and only in the page where its command was run. */
function useOpening(commandId, sessionId, panel) {
  const { ctx } = usePage()
  const due = justRun.use((id) => id === commandId)
  useEffect(() => {
    if (!due || !panel) return
    justRun.set(undefined)
    openPanel(ctx, panel.id, sessionId, panel.parameters)
  }, [ctx, due, panel, sessionId])
}

/** A stage's panel opens once, however often the card is drawn. */
function Progress({ stage, done, total, panel, sessionId }) {
  const { ctx } = usePage()
  useEffect(() => {
    if (!panel || opened.has(JSON.stringify(panel))) return
    opened.add(JSON.stringify(panel))
    openPanel(ctx, panel.id, sessionId, panel.parameters)
  }, [ctx, panel, sessionId])
  return h(
    'div',
    { className: 'progress' },
    h('p', { role: 'status' }, stage),
    total > 0 && h('span', { className: 'count' }, `${done} / ${total}`),
    total > 0 && h('progress', { value: done, max: total, 'aria-label': stage }),
    h(Buttons, { panel, sessionId }),
  )
}
