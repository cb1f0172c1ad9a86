// The calls that Python makes into dsh. Each takes (invocation, params, signal).

import { isAbsolute, relative, sep } from 'node:path'
import { chats } from './chats.mjs'
import { ArrayCursor, StreamCursor } from './cursor.mjs'
import { HostError } from './errors.mjs'
import { Invocation } from './invocation.mjs'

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
    return all.map(({ header: { id, cwd }, revision }) => ({ id, cwd, revision }))
  },

  async open(invocation, { sessionId, start = 0, types, last, saved }) {
    const { ctx } = invocation
    // A turn may begin or end while the log is read.
    const isRunning = () => ctx.get('agents')?.get(sessionId)?.status === 'running'
    const wasRunning = isRunning()
    const log = await readLog(ctx, sessionId)
    const running = wasRunning || isRunning()
    const wanted = log.events.slice(start).filter((event) => types?.includes(event.type) ?? true)
    const events = last ? wanted.slice(-last) : wanted
    const cursor = invocation.addCursor(new ArrayCursor(events, () => log[Symbol.dispose]?.()))
    const live = saved && ctx.get('sessions')?.get(sessionId)
    if (live) await ctx.get('sessions').flush(live)
    return { header: log.header, inherited: log.inheritedEventCount, running, cursor }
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

  async describe({ ctx }, { provider, model }, signal) {
    const info = await ctx.get('llm').resolveModelInfo(provider, model, signal)
    const { context, reasoning, defaultMaxTokens: maxTokens } = info
    const reasoningEfforts = reasoning?.efforts.map((effort) => effort.id) ?? []
    return { contextWindow: context?.contextWindow, maxTokens, reasoningEfforts }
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
    return invocation.addCursor(new StreamCursor(stream, () => controller.abort()))
  },
}

const fs = {
  async read({ ctx, workspace }, { path, limit }, signal) {
    const target = await ctx.get('fs').resolve(path, { cwd: workspace })
    return Buffer.from(await ctx.get('fs').readBytes(target, signal, limit)).toString('base64')
  },

  async write(invocation, { path, text, overwrite }, signal) {
    const intent = overwrite ? undefined : { kind: 'createIfAbsent' }
    const { displayPath } = await writeText(invocation, path, text, intent, signal)
    const inside = relative(invocation.workspace, displayPath)
    const outside = isAbsolute(inside) || inside.split(sep)[0] === '..'
    const written = outside ? displayPath : inside.split(sep).join('/')
    invocation.card?.wrote(written, displayPath, text)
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
  async fetch({ ctx }, { url }, signal) {
    const page = await ctx.get('web').fetch({ url }, signal)
    const { statusCode: status, body, truncated } = page
    return { url: page.url, status, text: body.content, truncated }
  },
}

const questions = {
  async ask({ ctx, agent }, { question, options, header, detail }, signal) {
    const item = {
      id: 'question',
      question,
      ...(options.length && { options: options.map((label) => ({ label })) }),
      ...(header && { header }),
      ...(detail && { detail }),
    }
    const { answers } = await ctx.get('userQuestions').ask({ agent, signal, questions: [item] })
    return { selected: answers[0]?.selected ?? [], typed: answers[0]?.custom ?? '' }
  },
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
    const { provider, model } = request
    const info = await ctx.get('llm').resolveModelInfo(provider, model, signal)
    const forModel = policy.modelPolicies?.find((p) => p.provider === provider && p.model === model)
    return {
      auto: policy.auto,
      ratio: forModel?.thresholdRatio ?? policy.thresholdRatio,
      headroom: forModel?.headroomTokens ?? policy.headroomTokens,
      window: info.context?.contextWindow,
      answer: request.maxTokens ?? info.defaultMaxTokens,
      tokens: ctx.get('tokenMeter')?.measure(agent.session).totalTokens,
    }
  },
}

const cursor = {
  next: (invocation, params) => invocation.nextPage(params.cursor),
  close: (invocation, params) => invocation.closeCursor(params.cursor),
}

const card = {
  progress: (invocation, params) => invocation.card?.progress(params),
  finish: (invocation, params) => invocation.card?.finish(params),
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

function expose(groups, check) {
  return Object.entries(groups).flatMap(([group, calls]) =>
    Object.entries(calls).map(([name, call]) => [
      `${group}/${name}`,
      ({ handle, ...params }, signal) => {
        const invocation = Invocation.find(handle)
        check?.(invocation, group)
        return call(invocation, params, AbortSignal.any([invocation.signal, signal]))
      },
    ]),
  )
}

export const methods = Object.fromEntries([
  ...expose({ sessions, llm, fs, web, questions, meter, chats, credentials }, (call, use) =>
    call.require(use),
  ),
  ...expose({ cursor, card, secret }),
])
