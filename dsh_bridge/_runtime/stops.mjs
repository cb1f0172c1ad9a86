// Asking Python whether a turn may end. Text from it sends the agent back for another step.

import { once } from 'node:events'
import { hooksOf, runHook } from './handlers.mjs'
import { say } from './language.mjs'
import { onEvents, ownMessage } from './messages.mjs'

export function registerStops(plugin) {
  const { ctx, settings } = plugin
  for (const hook of hooksOf(plugin, 'stop')) {
    const spent = new WeakMap() // by session: the last turn in which the hook objected or failed
    async function listener({ agent, turn, signal }) {
      const { session } = agent
      const isSubagent = session.header.origin === 'subagent'
      if (!settings.isOn(hook.when) || isSubagent || spent.get(session) === turn) return
      if (!(await mayStop(plugin, hook, agent, signal))) spent.set(session, turn)
    }
    // Listening anew puts us behind dsh's own listener, which logs the files that the turn changed.
    let stopListening
    onEvents(ctx, ['turn/start'], () => {
      if (!settings.isOn(hook.when)) return
      stopListening?.()
      stopListening = ctx.on('agent/turn-stopping', listener)
    })
  }
}

async function mayStop(plugin, hook, agent, cancelled) {
  const { session } = agent
  const { notices } = plugin.bundle
  const patience = new AbortController()
  const timer = setTimeout(() => patience.abort(), hook.seconds * 1000)
  const signal = AbortSignal.any([cancelled, patience.signal])
  // The turn does not wait for a cancelled handler's farewell.
  const late = once(signal, 'abort').then(() => ({}))
  const { value, error } = await Promise.race([late, runHook(plugin, hook, { session, signal })])
  clearTimeout(timer)
  // After a cancel, dsh would start a new turn with the message.
  if (cancelled.aborted || plugin.unmounted.aborted) return false
  if (error || signal.aborted) {
    notices.post(plugin, session.id, 'stop-failed', signal.aborted ? say(plugin, 'timed-out') : error)
    return false
  }
  notices.withdraw(plugin, session.id, 'stop-failed')
  if (!value?.trim()) return true
  // `notice` is one of dsh's own forms, by which the page tells this from a note.
  agent.steer(ownMessage(plugin.row, value, { form: 'notice', summary: value.slice(0, 120) }))
  return false
}
