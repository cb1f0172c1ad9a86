// Holding back a compaction until Python has done its work. dsh has no hook for that, but it asks
// the model for its summary through `llm/stream`, and changes nothing if that call fails.

import { hooksOf, runHook } from './handlers.mjs'

// dsh takes the text of any other answer, even of one that ends in a tool call.
const UNUSABLE = ['error', 'aborted', 'max-tokens']

export function registerBarriers(plugin) {
  for (const barrier of hooksOf(plugin, 'compaction')) {
    plugin.ctx.on('llm/stream', (options, next) =>
      options.purpose === 'compaction' && plugin.settings.isOn(barrier.when)
        ? guarded(plugin, barrier, options, next)
        : next(),
    )
  }
}

async function* guarded(plugin, barrier, { sessionId, signal }, next) {
  const session = plugin.ctx.get('sessions').get(sessionId)
  const { notices } = plugin.bundle
  const pass = async (summary) => {
    const { error } = await runHook(plugin, barrier, { session, args: [summary], signal })
    if (!error) return
    // dsh tells the user only that there was no summary.
    if (!signal?.aborted) notices.post(plugin, sessionId, 'compaction-held', error)
    throw new Error(error)
  }

  await pass(null)
  let summary = ''
  for await (const chunk of next()) {
    if (chunk.type === 'text-delta') summary += chunk.text
    if (chunk.type === 'finish' && !UNUSABLE.includes(chunk.reason.kind)) {
      await pass(summary)
      notices.withdraw(plugin, sessionId, 'compaction-held')
    }
    yield chunk
  }
}
