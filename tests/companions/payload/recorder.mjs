// A dsh plugin that writes down what the agent hands dsh's model service, and can change it.

import { appendFileSync } from 'node:fs'
import { join } from 'node:path'

export const inject = ['commands', 'tools', 'systemPrompt']

export function apply(ctx) {
  ctx.on('llm/stream', (options, next) => {
    if (options.sessionId && !options.purpose) {
      // These three steer the call, and are no part of what the model gets.
      const request = { ...options, sessionId: undefined, signal: undefined, toolHistory: undefined }
      const file = join(process.env.DSH_HOME, `${options.sessionId}.requests`)
      appendFileSync(file, `${JSON.stringify(request)}\n`)
    }
    return next()
  })

  const extras = {
    'extra-tool': () =>
      ctx.tools.register({
        name: 'weigh',
        description: 'Weigh a parcel.',
        parameters: { type: 'object', properties: {} },
        output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
        execute: () => '2 kg',
      }),
    'extra-rule': () => ctx.systemPrompt.section({ name: 'rule', order: 50, text: 'Be brief.' }),
  }
  for (const [name, add] of Object.entries(extras)) {
    let remove
    const handler = () => {
      remove = remove ? void remove() : add()
      return { kind: 'success', text: '' }
    }
    ctx.commands.register({ name, description: 'Switch it on or off', handler })
  }
}
