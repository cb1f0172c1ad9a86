// Slash commands for the user and tools for the model, kept in step with the settings.

import { hooksOf, runCommand, runHook } from './handlers.mjs'
import { languageOf } from './language.mjs'

/** One stays registered while it is off, or dsh would send the line to the model as a prompt. */
export function registerCommands(plugin) {
  const { ctx, bundle, row } = plugin
  for (const command of row.commands) {
    const { name, hint, recordInput } = command
    const handler = (request) => runCommand(plugin, command, request)
    const definition = { name, recordInput, handler, ...(hint && { input: { hint } }) }
    const worded = () => command.description[languageOf(plugin)] ?? command.description.en
    const register = (description) => ctx.commands.register({ ...definition, description })
    keepRegistered(ctx, bundle, worded, register)
  }
}

/** One that is switched off is not registered, so it costs no tokens. */
export function registerTools(plugin) {
  const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
  for (const tool of hooksOf(plugin, 'tool')) {
    const { name, description, parameters } = tool
    async function execute(input, { agent: { session }, signal }) {
      const { value, error } = await runHook(plugin, tool, { session, args: [input], signal })
      if (error) throw new Error(error)
      return value
    }
    plugin.ctx.inject(['tools'], (scope) => {
      const register = () => scope.tools.register({ name, description, parameters, output, execute })
      keepRegistered(scope, plugin.bundle, () => plugin.settings.isOn(tool.when), register)
    })
  }
}

/** Register anew whenever `wanted` gives another value, and not at all while that is false. */
function keepRegistered(scope, { changes }, wanted, register) {
  let current, unregister
  function update() {
    if (wanted() === current) return
    current = wanted()
    unregister?.()
    unregister = current ? register(current) : undefined
  }
  update()
  scope.effect(() => changes.onSettings(update))
}
