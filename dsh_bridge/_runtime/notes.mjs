// Adding a plugin's note to a session's history exactly once, without starting a turn.
//
// A note added during a turn could part a tool call from its result, and one added before the
// first turn leaves a log that dsh cannot reopen. So each note goes to a file first. It joins the
// history when the session is next idle or begins a turn, and its file goes once dsh has saved it.

import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { dshHome, fileName } from './environment.mjs'
import { HostError } from './errors.mjs'
import { ownMessage } from './messages.mjs'

const FORMAT = 1

export async function addNote(plugin, agent, text) {
  const message = ownMessage(plugin.row, text)
  const path = join(folderOf(plugin.row, agent.id), `${Date.now()}-${message.id}.json`)
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  const stored = JSON.stringify({ version: FORMAT, message })
  await writeFile(`${path}.part`, stored, { mode: 0o600, flush: true })
  await rename(`${path}.part`, path)

  // The note is safe by now. A fault here recurs in the background, and is told from there.
  const delivered = await deliverIfIdle(plugin, agent)?.catch(() => false)
  if (!delivered) deliverLater(plugin, agent)
  return { id: message.id, waiting: !delivered }
}

/** Oldest first. */
export async function waitingNotes(row, sessionId) {
  const folder = folderOf(row, sessionId)
  const notes = []
  for (const name of ((await readdir(folder).catch(unlessMissing)) ?? []).sort()) {
    const path = join(folder, name)
    const stored = name.endsWith('.json') && (await readFile(path, 'utf8').catch(unlessMissing))
    if (!stored) continue
    const { version, message } = JSON.parse(stored)
    if (version !== FORMAT) throw new HostError('NEWER_FORMAT')
    notes.push({ path, message })
  }
  return notes
}

export function registerNotes(plugin) {
  const { ctx, row, settings } = plugin
  if (!row.uses.includes('chats')) return

  ctx.on('agent/created', ({ agent }) => {
    if (settings.isOn()) deliverLater(plugin, agent) // not awaited: opening never waits for us
  })
  ctx.on('agent/pre-step', async ({ agent, step }, next) => {
    const decision = await next()
    if (step !== 1 || !decision.messages?.length || !settings.isOn()) return decision
    try {
      const notes = await waitingNotes(row, agent.id)
      if (!notes.length) return decision
      deliverLater(plugin, agent) // to remove their files, or to add them if this turn does not
      const { missing } = await compare(ctx, agent, notes)
      return { ...decision, messages: [...missing, ...decision.messages] }
    } catch (error) {
      complain(plugin, agent, error)
      return decision
    }
  })
}

async function deliverLater(plugin, agent) {
  try {
    if (!(await waitingNotes(plugin.row, agent.id)).length) return
    let delivery
    while (!delivery) {
      await agent.whenIdle()
      if (plugin.unmounted.aborted || plugin.ctx.get('agents').get(agent.id) !== agent) return
      delivery = deliverIfIdle(plugin, agent)
    }
    await delivery
  } catch (error) {
    complain(plugin, agent, error)
  }
}

/** Undefined while the session is busy; otherwise a promise of whether its notes are all in. */
function deliverIfIdle(plugin, agent) {
  const { ctx, bundle, row } = plugin
  async function deliver() {
    const notes = await waitingNotes(row, agent.id)
    const { begun, missing } = await compare(ctx, agent, notes)
    if (!begun) return false
    for (const message of missing) {
      agent.session.append('user/message', message, { surfaceOp: 'append' })
    }
    await ctx.get('sessions').flush(agent.session)
    for (const { path } of notes) await rm(path)
    bundle.notices.withdraw(plugin, agent.id, 'note-failed')
    bundle.changes.inActivity(agent.id)
    return true
  }

  try {
    return agent.runMaintenance(deliver) // which holds back any turn until it is done
  } catch {
    return undefined
  }
}

/** The log, not the file, says whether a note is in: dsh may have stopped between the two. */
async function compare(ctx, agent, notes) {
  const log = await ctx.get('sessionQuery').observeSession(agent.id, { projectionMode: 'none' })
  const logged = new Set(log.events.map(({ type, data }) => type === 'user/message' && data.id))
  const begun = log.events.some(({ type }) => type === 'system/message')
  log[Symbol.dispose]()
  return { begun, missing: notes.map((note) => note.message).filter(({ id }) => !logged.has(id)) }
}

function complain(plugin, agent, error) {
  plugin.bundle.notices.post(plugin, agent.id, 'note-failed', error.code ?? error.name)
}

function folderOf(row, sessionId) {
  return join(dshHome(), 'dsh-bridge', 'notes', row.name, fileName(sessionId))
}

function unlessMissing(error) {
  if (error.code !== 'ENOENT') throw error
}
