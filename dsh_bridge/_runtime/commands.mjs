// Slash commands.

import { explain, forward, say } from './forward.mjs'
import { Invocation } from './invocation.mjs'

export function registerCommands(plugin) {
  const { ctx, row, settings } = plugin
  for (const command of row.commands) {
    const { name, description, hint, recordInput } = command
    ctx.commands.register({
      name,
      description: description[settings.read()[row.languageSetting]] ?? description.en,
      recordInput,
      ...(hint && { input: { hint } }),
      handler: (request) => handle(plugin, command, request),
    })
  }
}

async function handle({ ctx, bundle, row, settings }, command, request) {
  const { agent, rawInput: text, signal } = request
  const context = { ctx, row, agent, session: agent.session, settings: settings.read() }
  const invocation = new Invocation({ ...context, signal })
  invocation.card = bundle.cards.open(command.name, request, invocation)
  const reply = await run(bundle, settings, command, invocation, text)
  invocation.end()
  await invocation.card.close(reply.text)
  return reply
}

async function run({ sidecar }, settings, command, invocation, text) {
  try {
    // It stays registered while it is off, or dsh would send the line to the model as a prompt.
    const complaint = settings.isOn() ? settings.complaint() : say(invocation, 'switched-off')
    if (complaint) return failed(command, complaint)
    return await forward(sidecar, invocation, 'command/run', { command: command.name, text })
  } catch (error) {
    invocation.card.discard()
    return failed(command, explain(error, invocation))
  }
}

function failed(command, text) {
  return { kind: 'error', text: `${text}\n${command.failureMark}`.trimEnd() }
}
