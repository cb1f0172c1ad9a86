// Second sessions: opening one like the current one, asking it something, and closing it.

import { HostError } from './errors.mjs'
import { onEvents, ownMessage } from './messages.mjs'
import { addNote, waitingNotes } from './notes.mjs'

export const chats = {
  async open(invocation, { title, fork, before, planMode, message }, signal) {
    const { ctx, row, session } = invocation
    const controller = ctx.get('sessionController')
    const main = await agentOf(ctx, session.id)
    const forkId = fork ? await forkOf(controller, session.id, before ?? main.session.seq) : undefined
    const sessionId = forkId ?? (await createBeside(ctx, main))
    try {
      const chat = await agentOf(ctx, sessionId)
      chat.inbox.clear() // or a fork would carry out the prompts that are queued in the original
      // Even a fork needs these: it may end before they last changed.
      copyPermissions(ctx, main.session, chat.session)
      if (planMode) chat.session.append('plan/mode', planMode)
      // `selectModel` does the same, but then makes it the user's default too.
      controller.agents.selectForNextRequest(chat, controller.agents.selectionFor(main).current)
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

  /** Once its turn has ended, the `seq` at which the question was taken up; null if it never was. */
  async ask({ ctx, row }, { sessionId, text }, signal) {
    const agent = await agentOf(ctx, sessionId)
    signal.throwIfAborted()
    const question = ownMessage(row, text)
    const ended = Promise.withResolvers()
    let start = null
    const listeners = [
      ctx.on('agent/inbox/claimed', ({ message }) => {
        if (message.id === question.id) start = agent.session.seq
      }),
      onEvents(ctx, ['turn/end'], ({ id }) => id === sessionId && start !== null && ended.resolve()),
    ]
    try {
      signal.addEventListener('abort', ended.resolve)
      agent.followup(question)
      // It falls idle without taking the question up if the user stops or archives it first.
      await Promise.race([ended.promise, agent.whenIdle()])
      if (start === null) agent.inbox.remove(question.id)
      else if (signal.aborted) agent.cancel({ kind: 'user' }, { keepInbox: true })
      signal.throwIfAborted()
      return start
    } finally {
      for (const stop of listeners) stop()
    }
  },

  archived({ ctx }, { sessionId }) {
    return ctx.get('workspaceRegistry').archivedSessionIds.includes(sessionId)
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

  async note({ ctx, plugin, session }, { text }) {
    return addNote(plugin, await agentOf(ctx, session.id), text)
  },

  async waiting({ row, session }) {
    return (await waitingNotes(row, session.id)).map((note) => note.message.id)
  },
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
async function forkOf(controller, sessionId, before) {
  // dsh 0.1 forks only between turns.
  for (const atSeq of [before - 1, undefined]) {
    try {
      return (await controller.fork({ sessionId, atSeq })).sessionId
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
