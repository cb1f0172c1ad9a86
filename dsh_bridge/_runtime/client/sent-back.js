// What a stop hook told the agent. dsh's chat shows no message of a plugin's inside a turn.

import { useSyncExternalStore } from 'react'
import bundle from './bundle.json'
import { canMove, TAIL } from './card-places.js'
import { h, Icon } from './elements.js'
import { fill, usePage, worded } from './slots.js'

export function mountSentBack(ctx) {
  if (!bundle.hooks.some(({ kind }) => kind === 'stop')) return
  const slot = { name: TAIL, id: `${bundle.package}/sent-back`, order: 49 }
  fill(ctx, slot, (props) => canMove(ctx) && h(SentBack, props))
}

/** Under the answer of a turn that has ended. */
function SentBack({ turn, useChat }) {
  const { t } = usePage()
  const injected = useChat((chat) => chat.nodes.turnDataSource(turn.turn, 'context'))
  const messages = useSyncExternalStore(injected.subscribe, injected.getSnapshot)
  return messages.flatMap(ours).map(({ seq, title, text }) =>
    h(
      'div',
      { key: seq, className: 'notice sent-back', role: 'note' },
      h(Icon, { name: 'warning' }),
      h('p', null, h('strong', null, t('sentBack', { plugin: worded(title, t) })), '\n', text),
    ),
  )
}

function ours({ seq, source, content }) {
  const row = bundle.rows.find(({ name }) => source.kind === `plugin:${name}`)
  return row && source.form === 'notice' ? [{ seq, title: row.title, text: content[0].text }] : []
}
