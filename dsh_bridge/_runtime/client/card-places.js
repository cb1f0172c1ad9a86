// Where a command's card is drawn. dsh has a row for it in the chat, but draws no chat until a
// session has had a turn, and folds a row that lies inside a turn away with the agent's steps.

import { useReducer } from 'react'
import { ask } from './api.js'
import bundle from './bundle.json'
import { Card, justRun } from './card.js'
import { h } from './elements.js'
import { fill, usePage } from './slots.js'

const COMMANDS = bundle.rows.flatMap((row) => row.commands.map((command) => command.name))
export const TAIL = 'conversation.chat.turnTail'

export function mountCards(ctx) {
  for (const key of COMMANDS) {
    fill(ctx, { name: 'conversation.chat.commandview', key }, Row, PlainText)
  }
  fill(ctx, { name: 'conversation.input.dock', id: bundle.package, order: 50 }, Dock)
  fill(ctx, { name: TAIL, id: bundle.package, order: 50 }, Tail)
  ctx.on('command/executed', (session, name) => {
    if (!COMMANDS.includes(name)) return
    ask('latest', { session, ended: name }).then(({ commandId }) => justRun.set(commandId), () => {})
  })
}

function Row({ sessionId, node, useChat }) {
  const { ctx } = usePage()
  const inATurn = ({ data, location }) => data?.commandId === node.commandId && location.turn
  const moved = useChat((chat) => chat.nodes.values().some(inATurn)) && canMove(ctx)
  return !moved && h(Card, { sessionId, node })
}

/** Under the answer of a turn that has ended. */
function Tail({ sessionId, turn, useChat }) {
  const nodes = useOurs(useChat, (chat) => nodesOf(chat, turn.turn))
  return nodes.map((node) => h(Card, { key: node.commandId, sessionId, node }))
}

/** Above the composer: a blank session's latest command, or those of the turn that is running. */
function Dock({ sessionId, session, useChat }) {
  const { ctx, t } = usePage()
  const [, redraw] = useReducer((count) => count + 1, 0)
  const blank = session.blank && !session.running
  const mark = (node) => `dsh-bridge.dismissed ${node.commandId}`
  const nodes = useOurs(useChat, (chat) => {
    if (blank) return chat.order.slice(-1).map((key) => chat.nodes.get(key))
    const turn = chat.timeline.turns.get(chat.timeline.turnOrder.at(-1))
    return turn && turn.status !== 'closed' && canMove(ctx) ? nodesOf(chat, turn.turn) : []
  }).filter((node) => !sessionStorage.getItem(mark(node)))
  if (!nodes.length) return null

  const cards = nodes.map((node) => {
    const onDismiss = () => redraw(sessionStorage.setItem(mark(node), 'yes'))
    return h(Card, { key: node.commandId, sessionId, node, onDismiss })
  })
  return h(
    'div',
    { className: 'dock' },
    h('div', { className: 'docked' }, h('div', null, cards)),
    blank && h('p', { className: 'hint' }, t('blankSession')),
  )
}

// In dsh 0.1 only one plugin can have the end of a turn, so there a card stays in its row.
export function canMove(ctx) {
  return ctx.slots.spec(TAIL)?.kind === 'list'
}

function nodesOf(chat, turn) {
  return chat.locations.getTurn(turn).map((key) => chat.nodes.get(key))
}

/** This bundle's commands among the selected nodes. As text they are equal until one changes. */
function useOurs(useChat, select) {
  const isOurs = (node) => node?.kind === 'command' && COMMANDS.includes(node.data.name)
  const ours = (chat) => select(chat).filter(isOurs).map(({ data }) => data)
  return JSON.parse(useChat((chat) => JSON.stringify(ours(chat))))
}

function PlainText({ node }) {
  return h('pre', null, node.outcome?.text ?? `/${node.name}`)
}
