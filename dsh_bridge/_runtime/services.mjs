// The calls that Python makes into dsh. Each takes (invocation, params, signal).

import { isAbsolute, relative, sep } from 'node:path'
import { card } from './cards.mjs'
import { chats } from './chats.mjs'
import { namingChanges } from './compatibility.mjs'
import { cursor, openCursor } from './cursor.mjs'
import { HostError } from './errors.mjs'
import { Invocation } from './invocation.mjs'
import { changes, changesKept } from './workspace.mjs'

const sessions = {
  async list({ ctx }, _, signal) {
    const records = await (ctx.get('sessionQuery')?.listSessions(signal) ??
      ctx.get('sessionPersistence').list())
    return records.map((record) => record.header)
  },

  async revisions({ ctx }, _, signal) {
    const stored = (await ctx.get('sessionPersistence')?.list({ signal })) ?? []
    // An open session can be ahead of its file, so it comes last and wins.
    const open = ctx.get('sessions')?.list() ?? []
    const all = [...stored, ...open.map(({ header, seq }) => ({ header, revision: `@${seq}` }))]
    return all.map(({ header, revision }) => ({ ...header, revision }))
  },

  async open(invocation, { sessionId, start, own, types, last, saved }) {
    const { ctx } = invocation
    // A turn may begin or end while the log is read.
    const isRunning = () => ctx.get('agents')?.get(sessionId)?.status === 'running'
    const wasRunning = isRunning()
    const log = await readLog(ctx, sessionId)
    const wanted = log.events
      .slice(own ? log.inheritedEventCount : start)
      .filter((event) => types?.includes(event.type) ?? true)
    const events = last ? wanted.slice(-last) : wanted
    const running = wasRunning || isRunning()
    const id = openCursor(invocation, events.values(), () => log[Symbol.dispose]?.())
    await changesKept()
    const live = saved && ctx.get('sessions')?.get(sessionId)
    if (live) await ctx.get('sessions').flush(live)
    return { header: log.header, inherited: log.inheritedEventCount, running, cursor: id }
  },
}

async function readLog(ctx, id) {
  const query = ctx.get('sessionQuery')
  const store = ctx.get('sessionPersistence')
  try {
    // Not `readSession`, which copies every event and fails on forks in dsh 0.1.
    if (query) return await query.observeSession(id, { projectionMode: 'none' })
  } catch (error) {
    if (error.code === 'SESSION_QUERY_SESSION_NOT_FOUND') throw new HostError('NOT_FOUND')
    if (!store) throw error
  }
  if (!(await store.stat(id))) throw new HostError('NOT_FOUND')
  const stored = await store.open(id, 'read')
  try {
    const { events } = await stored.read()
    return { header: stored.header, inheritedEventCount: stored.inheritedEventCount, events }
  } finally {
    await stored.close()
  }
}

const llm = {
  selection({ ctx, agent }) {
    // The default follows the latest choice in any session, so it comes last.
    const own = agent && ctx.get('sessionProjections')?.stateOf(agent.session, 'modelSelection')
    const choice = own?.pending ?? own?.lastUsed ?? ctx.get('agentDefaultModel')?.currentSelection()
    if (!choice) throw new HostError('NO_MODEL')
    const providers = ctx.get('llm').listProviders()
    return { provider: choice.provider, model: choice.model, providers: providers.map((p) => p.id) }
  },

  describe({ ctx }, { provider, model }, signal) {
    return ctx.get('llm').resolveModelInfo(provider, model, signal)
  },

  open(invocation, { provider, model, system, prompt, maxTokens, reasoningEffort }) {
    const controller = new AbortController()
    // The options are listed one by one so that `sessionId` can never be among them.
    const stream = invocation.ctx.get('llm').stream({
      provider,
      model,
      messages: [{ role: 'user', content: [{ type: 'text', text: prompt }] }],
      signal: AbortSignal.any([invocation.signal, controller.signal]),
      ...(system && { system }),
      ...(maxTokens && { maxTokens }),
      ...(reasoningEffort && { reasoningEffort }),
    })
    return openCursor(invocation, stream[Symbol.asyncIterator](), () => controller.abort())
  },
}

const fs = {
  async read({ ctx, workspace }, { path, limit }, signal) {
    const target = await ctx.get('fs').resolve(path, { cwd: workspace })
    return Buffer.from(await ctx.get('fs').readBytes(target, signal, limit)).toString('base64')
  },

  async write(invocation, { path, text, overwrite, fingerprint }, signal) {
    const intent = overwrite ? undefined : { kind: 'createIfAbsent' }
    const { displayPath } = await writeText(invocation, path, text, intent, signal)
    const inside = relative(invocation.workspace, displayPath)
    const outside = isAbsolute(inside) || inside.split(sep)[0] === '..'
    const written = outside ? displayPath : inside.split(sep).join('/')
    invocation.written.set(written, { path: written, location: displayPath, ...fingerprint })
    return written
  },

  async check(invocation, { path }, signal) {
    // dsh applies the policy first, and only then finds that no file has this version.
    const impossible = { kind: 'replaceIfVersion', version: 'none' }
    try {
      await writeText(invocation, path, '', impossible, signal)
    } catch (error) {
      if (error.code !== 'FS_STALE_VERSION') throw error
    }
  },
}

async function writeText({ ctx, agent, workspace }, path, text, intent, signal) {
  if (!agent) throw new HostError('FS_SANDBOX_DENIED', 'the session is not open')
  // Without the policy, a write would succeed in a read-only session.
  const policy = ctx.get('sandboxPolicy')?.resolve({ session: agent.session })
  const target = await ctx.get('fs').resolve(path, { cwd: workspace })
  await ctx.get('fs').writeText(target, text, intent, signal, policy)
  return target
}

const web = {
  fetch: ({ ctx }, { url }, signal) => ctx.get('web').fetch({ url }, signal),
}

const questions = {
  ask: ({ ctx, agent }, { questions }, signal) =>
    ctx.get('userQuestions').ask({ agent, signal, questions }),
}

const settings = {
  save: ({ ctx, row }, { name, value }) => ctx.get('settings').update(row.name, { [name]: value }),
}

const meter = {
  async read({ ctx, session }, _, signal) {
    const log = await ctx.get('sessionQuery').observeSession(session.id, { signal })
    const { contextPressure, contextBreakdown, tokenUsage, sessionStats } = log.projections.values
    log[Symbol.dispose]()
    return { contextPressure, contextBreakdown, tokenUsage, sessionStats }
  },

  async compactor({ ctx, agent }, _, signal) {
    if (!agent) throw new HostError('NOT_OPEN')
    // Each preset of the web profile has its own; other profiles have one for all.
    const own = ctx.get('agentPresets')?.serviceFor(agent, 'compaction')
    const policy = (own ?? ctx.get('compaction'))?.config
    const request = agent.session.requestHeader()?.config
    if (!policy || !request) return null
    const model = await ctx.get('llm').resolveModelInfo(request.provider, request.model, signal)
    return { policy, request, model, tokens: ctx.get('tokenMeter')?.measure(agent.session).totalTokens }
  },
}

const secret = {
  read({ row, settings }, { setting }) {
    const path = setting.split('.')
    const field = path.reduce((schema, key) => schema?.properties?.[key], row.settings)
    if (field?.format !== 'environment-variable') throw new HostError('NOT_DECLARED')
    const name = path.reduce((value, key) => value?.[key], settings)
    return Object.hasOwn(process.env, name) ? process.env[name] : null
  },
}

const credentials = {
  async read({ ctx }) {
    // dsh cannot list its keys, but its settings name them, in fields such as `apiKeyEnv`.
    const named = (value, key) =>
      typeof value === 'object'
        ? Object.entries(value ?? {}).flatMap(([inner, item]) => named(item, inner))
        : /Env$/.test(key) && /^[A-Za-z_]\w*$/.test(value) ? [value] : []
    const found = {}
    for (const name of ctx.get('settings').describe().flatMap(({ value }) => named(value))) {
      const value = (await ctx.get('credentials')?.resolve(name))?.value ?? process.env[name]
      if (typeof value === 'string') found[name] = value
    }
    return found
  },
}

const USED = { sessions, llm, fs, web, questions, settings, meter, chats, changes, credentials }

export const methods = {}
for (const [group, calls] of Object.entries({ ...USED, cursor, card, secret })) {
  for (const [name, call] of Object.entries(calls)) {
    methods[`${group}/${name}`] = ({ handle, ...params }, signal) => {
      const invocation = Invocation.find(handle)
      const run = (caller) => call(caller, params, AbortSignal.any([invocation.signal, signal]))
      if (!(group in USED)) return run(invocation)
      invocation.require(group)
      return namingChanges(invocation, run)
    }
  }
}
