// Tools for the model. One that is switched off is not registered, so it costs no tokens.

import { hooksOf, runHook } from './hooks.mjs'

const TIMEOUT_MS = 120_000

export function registerTools(plugin) {
  const tools = hooksOf(plugin, 'tool')
  if (!tools.length) return
  plugin.ctx.inject(['tools'], (scope) => {
    const registered = new Map()
    const update = () => {
      for (const tool of tools) {
        if (plugin.settings.isOn(tool.when) === registered.has(tool)) continue
        if (registered.has(tool)) {
          registered.get(tool)()
          registered.delete(tool)
        } else {
          registered.set(tool, scope.tools.register(definition(plugin, tool)))
        }
      }
    }
    update()
    scope.effect(() => plugin.settings.onChange(update))
  })
}

function definition(plugin, tool) {
  return {
    name: tool.name,
    description: tool.description,
    parameters: tool.parameters,
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    execute: (args, { agent, signal }) =>
      runHook(plugin, tool, { session: agent.session, args: [args], signal, timeoutMs: TIMEOUT_MS }),
  }
}
