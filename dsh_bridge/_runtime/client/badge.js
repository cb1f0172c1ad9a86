// A plugin's badge in the session's header.

import { useState } from 'react'
import { useCommand } from './actions.js'
import { useWidget } from './api.js'
import bundle from './bundle.json'
import { useIsOn, useRevision } from './changes.js'
import { h, useTimeout } from './elements.js'
import { fill, usePage, worded } from './slots.js'
import { TipButton } from './tip.js'

const TROUBLE_MS = 6000

export function mountBadges(ctx) {
  for (const hook of bundle.hooks.filter(({ kind }) => kind === 'badge')) {
    const id = `${bundle.package}/${hook.id}`
    const slot = { name: 'conversation.session.header.utilities', id, order: -100 }
    fill(ctx, slot, ({ sessionId }) => useIsOn(hook) && h(Badge, { key: sessionId, hook, sessionId }))
  }
}

function Badge({ hook, sessionId }) {
  const { t } = usePage()
  const { value, error } = useWidget(hook, sessionId, useRevision(sessionId))
  const [trouble, setTrouble] = useState('')
  const [run, running] = useCommand(sessionId, setTrouble)
  useTimeout(trouble && TROUBLE_MS, () => setTrouble(''))

  // The last value would pass for the present one.
  const failed = error && { text: t('badgeFailed', { plugin: worded(hook.plugin, t) }), detail: error }
  const { text, tone, detail, command } = failed || value || {}
  if (!text) return null
  const props = {
    className: 'badge',
    'data-tone': tone,
    'aria-disabled': running || !command,
    tip: trouble || detail,
    insist: Boolean(trouble),
    onClick: () => command && run(command),
  }
  return h(TipButton, props, h('span', null, text))
}
