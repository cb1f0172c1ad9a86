// A dsh plugin that measures from the inside.

import { monitorEventLoopDelay } from 'node:perf_hooks'

export const inject = ['commands']

export function apply(ctx) {
  const delay = monitorEventLoopDelay({ resolution: 1 })
  const commands = {
    nothing: () => '',

    /** The longest that the event loop was held since the last time, in ms. */
    held() {
      const longest = delay.max / 1e6
      delay.reset()
      delay.enable()
      return longest
    },

    /** The ms that it takes to import and mount these entry modules. */
    async load(input) {
      const start = performance.now()
      for (const url of input.trim().split(' ')) await ctx.plugin({ ...(await import(url)) }, {})
      return performance.now() - start
    },
  }
  for (const [name, run] of Object.entries(commands)) {
    const handler = async ({ rawInput }) => ({ kind: 'success', text: String(await run(rawInput)) })
    ctx.commands.register({ name, description: name, input: { hint: '...' }, handler })
  }
}
