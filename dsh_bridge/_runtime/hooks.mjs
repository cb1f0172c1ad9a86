// Running a handler that no typed command asked for.

import { explain, forward } from './forward.mjs'
import { Invocation } from './invocation.mjs'

export function hooksOf({ row }, kind) {
  return row.hooks.filter((hook) => hook.kind === kind)
}

/** The handler's result. Throws an `Error` whose message is fit to be shown and logged. */
export async function runHook(plugin, hook, { session, args = [], signal, timeoutMs }) {
  const { ctx, bundle, row, settings } = plugin
  const complaint = settings.complaint()
  if (complaint) throw new Error(complaint)

  const invocation = new Invocation({
    ctx,
    row,
    session,
    agent: ctx.get('agents')?.get(session.id),
    settings: settings.read(),
    signal: AbortSignal.any([plugin.unmounted, ...(signal ? [signal] : [])]),
  })
  const timer = setTimeout(() => invocation.cancel(new DOMException('', 'TimeoutError')), timeoutMs)
  const params = { kind: hook.kind, name: hook.name, arguments: args }
  const result = await forward(bundle.sidecar, invocation, 'hook/run', params).catch((error) => ({
    kind: 'error',
    text: explain(error, invocation),
  }))
  clearTimeout(timer)
  invocation.end()
  if (result.kind === 'error') throw new Error(result.text)
  return result.value
}
