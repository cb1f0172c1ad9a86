// News from the host half, over one held request that all of the bundle's widgets share.

import { ask } from './api.js'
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
    const news = await ask('changes', holding ? { after } : {}, { signal }).catch(() => {})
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
