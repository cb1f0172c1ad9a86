// Telling Python that a session has new events. Python then reads them from its own cursor, which
// is what keeps them in order and makes a repeat harmless.

import { setTimeout as sleep } from 'node:timers/promises'
import { hooksOf, runHook } from './handlers.mjs'
import { onEvents } from './messages.mjs'

const GATHER_MS = 250
const RETRY_MS = [500, 2000, 8000]
const TIMEOUT_MS = 600_000 // the first call may have a long history to catch up on

export function registerWatchers(plugin) {
  for (const watcher of hooksOf(plugin, 'events')) {
    const busy = new Map() // by session id: whether more has happened since its call began
    onEvents(plugin.ctx, watcher.types, (session) => {
      if (!plugin.settings.isOn(watcher.when)) return
      const idle = !busy.has(session.id)
      busy.set(session.id, true)
      if (idle) drain(plugin, watcher, session, busy) // not awaited: a turn never waits for us
    })
  }
}

async function drain(plugin, watcher, session, busy) {
  while (busy.get(session.id)) {
    await sleep(GATHER_MS, undefined, { ref: false })
    busy.set(session.id, false)
    await deliver(plugin, watcher, session)
  }
  busy.delete(session.id)
}

async function deliver(plugin, watcher, session) {
  for (const wait of [...RETRY_MS, undefined]) {
    if (plugin.unmounted.aborted || !plugin.settings.isOn(watcher.when)) return
    const { error } = await runHook(plugin, watcher, { session, timeoutMs: TIMEOUT_MS })
    if (!error) return plugin.bundle.notices.withdraw(plugin, session.id, 'events-failed')
    if (wait) await sleep(wait, undefined, { ref: false })
    else plugin.bundle.notices.post(plugin, session.id, 'events-failed', error)
  }
}
