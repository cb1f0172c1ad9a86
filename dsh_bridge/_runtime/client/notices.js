// What went wrong in the background, above the session's composer.

import { tell } from './api.js'
import bundle from './bundle.json'
import { useNotices } from './changes.js'
import { Button, h, Icon } from './elements.js'
import { fill, usePage } from './slots.js'

export function mountNotices(ctx) {
  if (!bundle.hooks.some(({ kind }) => ['events', 'compaction', 'stop'].includes(kind))) return
  fill(ctx, { name: 'conversation.input.dock', id: `${bundle.package}/notices`, order: 49 }, Notices)
}

function Notices({ sessionId }) {
  return useNotices(sessionId).map(({ id, text }) => h(Notice, { key: id, id, text }))
}

function Notice({ id, text }) {
  const { t } = usePage()
  const onClick = () => tell('dismiss', { id })
  const button = { className: 'icon-button', icon: 'close', 'aria-label': t('dismiss'), onClick }
  return h(
    'div',
    { className: 'dock notice' },
    h(Icon, { name: 'warning' }),
    h('p', { role: 'alert' }, text),
    h(Button, button),
  )
}
