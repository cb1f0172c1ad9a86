// Second sessions: opening one like the current one, asking it something, and closing it.

import { HostError } from './errors.mjs'
import { hooksOf } from './hooks.mjs'
import { ownMessage, textOf, withLog } from './messages.mjs'
import { addNote, waitingNotes } from './notes.mjs'

const PROMPT_CHARS = 20_000
const ACTIVITY = ['turn/start', 'approval/asked', 'approval/decided']

export const chats = {
  async open(invocation, { title, fork, message }, signal) {
    const { ctx, row, session } = invocation
    const controller = ctx.get('sessionController')
    const main = await agentOf(ctx, session.id)
    const forkId = fork ? await forkOf(invocation) : undefined
    const sessionId = forkId ?? (await createBeside(ctx, main))
    try {
      const chat = await agentOf(ctx, sessionId)
      chat.inbox.clear() // or a fork would carry out the prompts that are queued in the original
      // Even a fork needs these: it may end before they last changed.
      copyPermissions(ctx, main.session, chat.session)
      await copyPlanMode(ctx, main.session, chat.session)
      copyModel(controller, main, chat)
      await controller.rename({ sessionId, title })
      if (!forkId && !message) await takeEmptyTurn(row, chat)
      await copyDirectory(ctx, main, chat)
      signal.throwIfAborted()
      if (message) {
        const prompt = { requestId: crypto.randomUUID(), content: [{ type: 'text', text: message }] }
        await controller.prompt({ ...prompt, sessionId, mode: 'queue' }, signal)
      }
      await ctx.get('sessions').flush(chat.session)
    } catch (error) {
      await chats.close(invocation, { sessionId })
      throw error
    }
    return { sessionId, forked: Boolean(forkId) }
  },

  async ask({ ctx, row }, { sessionId, text }, signal) {
    const agent = await agentOf(ctx, sessionId)
    const question = ownMessage(row, text)
    const ended = Promise.withResolvers()
    let reply // from the moment that the question is taken up
    const stopListening = ctx.on('session/event', (session, { type, data }) => {
      if (session.id !== sessionId) return
      if (type === 'user/message' && data.id === question.id) reply = ''
      if (reply === undefined) return
      if (type === 'assistant/message') reply = textOf(data.message)
      if (type === 'turn/end') ended.resolve({ ...turnOf(data), reply })
    })
    const withdraw = () => {
      if (reply === undefined) agent.inbox.remove(question.id)
      else agent.cancel({ kind: 'user' }, { keepInbox: true })
      ended.resolve(null)
    }
    try {
      signal.throwIfAborted()
      signal.addEventListener('abort', withdraw)
      agent.followup(question)
      // It falls idle without taking the question up if the user stops or archives it first.
      const turn = await Promise.race([ended.promise, agent.whenIdle()])
      signal.throwIfAborted()
      if (!turn) agent.inbox.remove(question.id)
      return turn ?? { number: 0, ending: 'aborted', code: '', reply: '' }
    } finally {
      signal.removeEventListener('abort', withdraw)
      stopListening()
    }
  },

  async state({ ctx }, { sessionId }) {
    if (ctx.get('workspaceRegistry').archivedSessionIds.includes(sessionId)) return null
    try {
      return await withLog(ctx, sessionId, (log) => stateOf(log, ctx.get('agents').get(sessionId)))
    } catch (error) {
      if (error.code === 'SESSION_QUERY_SESSION_NOT_FOUND') return null
      throw error
    }
  },

  async close({ ctx }, { sessionId }) {
    ctx.get('agents').get(sessionId)?.cancel({ kind: 'user' }) // in dsh 0.1, archiving stops nothing
    await ctx.get('workspaceRegistry').archiveSession(sessionId, { stopActivity: true })
  },

  async command({ ctx }, { sessionId, line }, signal) {
    const done = await ctx.get('commands').execute(await agentOf(ctx, sessionId), line, [], signal)
    if (!done) throw new HostError('NO_SUCH_COMMAND')
    return done.result
  },

  async note({ ctx, row, session }, { text }) {
    return addNote(row, await agentOf(ctx, session.id), text)
  },

  async waiting({ row, session }) {
    return (await waitingNotes(row, session.id)).map((note) => note.message.id)
  },
}

/** A chat panel follows more than other widgets do, which need not be woken for it. */
export function registerChatPanels(plugin) {
  if (!hooksOf(plugin, 'chats').length) return
  const { ctx, bundle } = plugin
  ctx.on('agent/status', ({ agent }) => bundle.changes.inActivity(agent.id))
  ctx.on('session/event', (session, { type }) => {
    if (ACTIVITY.includes(type)) bundle.changes.inActivity(session.id)
  })
}

async function agentOf(ctx, sessionId) {
  const { agent, error } = await ctx.get('sessionController').resolveAgent(sessionId)
  if (error) throw error
  return agent
}

async function createBeside(ctx, { session, ctx: scope }) {
  const workspaces = ctx.get('workspaceRegistry').list()
  const workspace = workspaces.find(({ sessionIds }) => sessionIds.includes(session.id))
  const place = workspace ? { workspaceId: workspace.id } : { cwd: session.header.cwd }
  const agentPreset = ctx.get('agentPresets')?.composedPreset(scope)
  return (await ctx.get('sessionController').create({ ...place, agentPreset })).sessionId
}

/** The id of a fork that has as much of the session as this dsh can give, if there is anything. */
async function forkOf({ ctx, session, card }) {
  const isOurCommand = ({ type, data }) => type === 'command/run' && data.commandId === card?.id
  const latest = await withLog(ctx, session.id, ({ events }) => {
    if (!events.some(({ type }) => type === 'user/message')) return undefined
    return (events.findLast(isOurCommand)?.seq ?? events.length) - 1
  })
  if (latest === undefined) return undefined

  // dsh 0.1 forks only between turns.
  for (const atSeq of [latest, undefined]) {
    try {
      return (await ctx.get('sessionController').fork({ sessionId: session.id, atSeq })).sessionId
    } catch (error) {
      if (error.code !== 'session/fork-unavailable') throw error
    }
  }
}

function copyPermissions(ctx, from, to) {
  const presets = ctx.get('permissionPresets')
  const preset = presets?.current(from)
  if (presets?.names.includes(preset)) return presets.set(to, preset)
  // A mixture that has no name, or a profile without presets.
  const mode = ctx.get('sandboxPolicy')?.resolve({ session: from }).mode
  const policy = ctx.get('approval')?.overrideOf(from)
  if (mode) to.append('sandbox/mode', { mode })
  if (policy) to.append('approval/policy', { policy })
}

/** No sandbox, but the user has asked that nothing be changed yet. */
async function copyPlanMode(ctx, from, to) {
  const isChoice = ({ type }) => type === 'plan/mode'
  const choice = await withLog(ctx, from.id, ({ events }) => events.findLast(isChoice))
  if (choice) to.append('plan/mode', { active: choice.data.active })
}

/** `selectModel` does the same, but then makes it the user's default too. */
function copyModel({ agents }, from, to) {
  agents.selectForNextRequest(to, agents.selectionFor(from).current)
}

async function copyDirectory(ctx, from, to) {
  const directories = ctx.get('workingDirectory')
  const wanted = directories?.get(from.session)
  if (wanted !== directories?.get(to.session)) await directories.set(to, wanted)
}

/**
 * dsh hides a session that has had no turn, and hands it to whoever next presses New Session.
 * This turn has no message and calls no model.
 */
async function takeEmptyTurn(row, agent) {
  const nothing = async () => ({ kind: 'enter', messages: [] })
  const restore = agent.ctx.on('agent/pre-step', nothing, { prepend: true })
  try {
    agent.followup(ownMessage(row, 'Opened.'))
    await agent.whenIdle()
  } finally {
    restore()
  }
}

function stateOf({ events, inheritedEventCount }, agent) {
  const own = events.slice(inheritedEventCount)
  const last = (...types) => own.findLast(({ type }) => types.includes(type))
  const running = agent?.status === 'running'
  // A fork made during a turn begins with that turn's end, which is not a turn of its own.
  const [start, end] = [last('turn/start'), last('turn/end')]
  const ending = end?.seq > start?.seq ? end.data : { ...start?.data, reason: { kind: 'interrupted' } }
  const typed = own
    .flatMap(({ type, data }) => (type === 'agent/inbox/spliced' && data.inserted) || [])
    .find((message) => message.source.kind === 'user')
  return {
    running,
    needsApproval: running && last('approval/asked', 'approval/decided')?.type === 'approval/asked',
    firstPrompt: typed ? textOf(typed).slice(0, PROMPT_CHARS).toWellFormed() : '',
    answered: own.some(({ type, data }) => type === 'assistant/message' && textOf(data.message)),
    lastTurn: start && !running ? turnOf(ending) : null,
  }
}

function turnOf({ turn, reason }) {
  return { number: turn, ending: reason.kind, code: reason.error?.code ?? '' }
}
