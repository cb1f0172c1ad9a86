// A plugin's page in the right panel, and the action under a reply that opens it.

import { useRef, useState } from 'react'
import { useWidget } from './api.js'
import bundle from './bundle.json'
import { useIsOn } from './changes.js'
import { h, Icon } from './elements.js'
import { Frame } from './frame.js'
import { openPanel, Panel, registerPanel } from './panels.js'
import { fill, usePage, worded } from './slots.js'
import { TipButton } from './tip.js'

export function mountPages(ctx) {
  for (const hook of bundle.hooks.filter(({ kind }) => kind === 'page')) {
    registerPanel(ctx, hook, Page)
    if (!hook.replyAction) continue
    const id = `${bundle.package}/${hook.id}`
    const slot = { name: 'conversation.chat.assistant-actions', id, order: 50 }
    fill(ctx, slot, (props) => h(ReplyAction, { ...props, hook }))
  }
}

function ReplyAction({ hook, sessionId, messageId }) {
  const { ctx, t } = usePage()
  if (!useIsOn(hook)) return null
  const label = worded(hook.replyAction, t)
  const onClick = () => openPanel(ctx, hook.id, sessionId, { messageId })
  const props = { className: 'icon-button', 'aria-label': label, tip: label, onClick }
  return h(TipButton, props, h(Icon, { name: 'page' }))
}

/** The last page stays while the next one loads or fails, so a bad link is no dead end. */
function Page({ hook, sessionId, parameters, setParameters }) {
  const { t } = usePage()
  const [visit, setVisit] = useState({ number: 0 })
  const query = String(new URLSearchParams(parameters))
  const { value, error, loading, onRetry } = useWidget(hook, sessionId, visit.number, query)
  const shown = useRef()
  if (!loading && !error) shown.current = visit

  function onQuery(search, fragment) {
    setParameters(Object.fromEntries(new URLSearchParams(search)))
    setVisit({ number: visit.number + 1, fragment, focused: true })
  }
  const { number, ...arrival } = shown.current ?? {}
  const frame = { ...arrival, key: number, html: value, title: worded(hook.title, t), onQuery }
  return h(Panel, { loading, error, onRetry }, shown.current && h(Frame, frame))
}
