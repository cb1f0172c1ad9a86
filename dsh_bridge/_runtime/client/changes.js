// News from the host half, over one held request that all of the bundle's widgets share.

import { useEffect, useState } from 'react'
import { call } from './api.js'
import { usePage } from './slots.js'
import { createStore } from './store.js'

const PAUSE_MS = 2000
const MOST_HELD = 3

// A browser allows six connections to dsh for all of its tabs. So a hidden tab holds none, and if
// a page has many bundles, the later ones ask at intervals.
const held = (globalThis[Symbol.for('dsh-bridge.held-requests')] ??= new Set())

const changes = createStore({ on: [], sessions: {}, notices: [] }, () => {
  let listening
  const update = () => {
    listening?.abort()
    listening = new AbortController()
    if (!document.hidden) listen(listening.signal)
  }
  update()
  document.addEventListener('visibilitychange', update)
  return () => {
    document.removeEventListener('visibilitychange', update)
    listening.abort()
  }
})

async function listen(signal) {
  let after = ''
  while (!signal.aborted) {
    const holding = held.size < MOST_HELD
    if (holding) held.add(signal)
    const news = await call('changes', holding ? { after } : {}, { signal })
      .then((response) => response.json())
      .catch(() => undefined)
    held.delete(signal)
    if (news) changes.set(news)
    after = news?.revision ?? ''
    if (!news || !holding) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS))
  }
}

export function useIsOn(hook) {
  return changes.use(({ on }) => on.includes(hook.id))
}

/** A text that changes with the settings, and after a turn, compaction or command in a session. */
export function useRevision(...sessionIds) {
  return changes.use(({ settings, sessions }) =>
    [settings, ...sessionIds.map((id) => sessions[id])].join(' '),
  )
}

export function useNotices(sessionId) {
  return changes.use(({ notices }) => notices).filter(({ session }) => session === sessionId)
}

/**
 * Run the hook's handler, and again whenever `revision` changes. Gives `{value, error, loading}`,
 * where `value` stays the last one that came. `parameters` is a query string, for a page.
 */
export function useWidget(hook, session, revision, parameters = '') {
  return useAnswer(
    async (signal) => {
      const response = await call('widget', { id: hook.id, session, parameters }, { signal })
      return await response.json()
    },
    { 404: 'widgetGone' },
    [hook.id, session, revision, parameters].join('\n'),
  )
}

/** As `useWidget`, for any `ask`. `refusals` names the word for each HTTP status. */
export function useAnswer(ask, refusals, key) {
  const { t } = usePage()
  const [answer, setAnswer] = useState({})
  useEffect(() => {
    const asking = new AbortController()
    ask(asking.signal)
      .catch(({ status }) => ({ word: refusals[status] ?? 'noAnswer' }))
      .then((next) => {
        if (!asking.signal.aborted) setAnswer(({ value }) => ({ value, ...next, key }))
      })
    return () => asking.abort()
  }, [key])
  const { value, error, word } = answer
  return { value, error: word ? t(word) : error, loading: answer.key !== key }
}
