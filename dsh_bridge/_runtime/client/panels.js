// Tabs in dsh's right panel.

import { useEffect, useRef, useState } from 'react'
import bundle from './bundle.json'
import { Button, h, Icon } from './elements.js'
import { contained, fill, usePage, whenReady, worded } from './slots.js'

/**
 * Give a hook its tab. `View` gets dsh's props, and `hook`, the `sessionId` and `parameters` that
 * it was opened with, `setParameters`, and the id of the session that it is `beside`. It starts
 * afresh at each opening. `options` are added to those of its slot.
 */
export function registerPanel(ctx, hook, View, options) {
  const kind = kindOf(hook.id)
  const title = () => worded(hook.title, ctx.locale.bind(bundle.package))
  function Body(props) {
    const { revision, params } = props.useTabInfo().tab.navigation
    return h(Opening, { key: revision, props, hook, View, params })
  }
  registerTab(ctx, { kind, title }, Body, options)
  // dsh's own title would stay in the language in which the tab was opened.
  fill(ctx, { name: 'sidebar.right.pane.tab.title', key: kind }, ({ t }) => worded(hook.title, t))
}

/** Whether it opened. `sessionId` need not be the session on screen, as in an embedded chat. */
export function openPanel(ctx, hookId, sessionId, parameters = {}) {
  return openInSidebar(ctx, (sidebar) =>
    sidebar.openTab(kindOf(hookId), { params: { sessionId, parameters } }),
  )
}

export function openInSidebar(ctx, open) {
  return Boolean(contained(() => (open(ctx.get('sidebarRight')), true)))
}

/** `View` is drawn once its tab has been in view, so one that dsh restores unseen costs nothing. */
export function registerTab(ctx, type, View, options) {
  function Tab(props) {
    const seen = useRef(false)
    const { visible } = props.useTabInfo().tab
    seen.current ||= visible
    return seen.current && h(View, props)
  }
  whenReady(ctx, ['sidebarRightTabs'], (scope) => {
    scope.effect(() => scope.sidebarRightTabs.register({ ...type, id: type.kind, keepMounted: true }))
    fill(scope, { ...options, name: 'sidebar.right.pane.tab', key: type.kind }, Tab)
  })
}

/** A panel's content, under a line for its loading or its error. */
export function Panel({ loading, error, onRetry, children }) {
  const { t } = usePage()
  return h(
    'div',
    { className: 'panel', 'aria-busy': loading },
    loading && h('p', { className: 'loading', role: 'status' }, h(Icon, { name: 'spinner' }), t('loading')),
    error &&
      !loading &&
      h(
        'div',
        { className: 'failure' },
        h(Icon, { name: 'warning' }),
        h('p', { role: 'alert' }, error),
        h(Button, { onClick: onRetry }, t('retry')),
      ),
    children,
  )
}

function kindOf(hookId) {
  return `${bundle.package}/${hookId}`
}

// dsh keeps a session's tabs over a reload, but not what they were opened with.
const live = new WeakMap() // by dsh's `params`: where its links have led since

function Opening({ props, hook, View, params }) {
  const key = `dsh-bridge.panel.1 ${kindOf(hook.id)} ${props.sessionId}`
  const [shown, setShown] = useState(() => live.get(params) ?? params ?? restore())
  function restore() {
    const stored = contained(() => JSON.parse(localStorage.getItem(key)))
    const lasts = ([name, value]) => hook.transient?.[name] !== value
    const parameters = Object.fromEntries(Object.entries(stored?.parameters ?? {}).filter(lasts))
    return { sessionId: stored?.sessionId ?? props.sessionId, parameters }
  }
  useEffect(() => {
    if (params) live.set(params, shown)
    contained(() => localStorage.setItem(key, JSON.stringify(shown)))
  }, [key, params, shown])
  const setParameters = (parameters) => setShown({ ...shown, parameters })
  return h(View, { ...props, ...shown, hook, setParameters, beside: props.sessionId })
}
