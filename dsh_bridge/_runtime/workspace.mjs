// Which files a turn changed. dsh 0.2 knows until it restarts, and logs only that some did.

import { appendFile, mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { dshHome } from './environment.mjs'

let writing

/** Resolves once the lists of all the events so far are on disk, where Python looks for them. */
export const changesKept = () => writing

/** Keep each list's paths and line counts, and no content, in a file for the day. */
export function keepChanges({ ctx, row, settings }) {
  if (!row.uses.includes('changes')) return
  ctx.on('session/event', (session, event) => {
    if (event.type !== 'workspace/changes' || !settings.isOn()) return
    const kept = keep(ctx, session, event).catch(() => {}) // a report then goes by the log alone
    writing = Promise.all([writing, kept]).then(() => {})
  })
}

async function keep(ctx, session, { seq, time }) {
  await Promise.resolve() // dsh records the list once the event's listeners have returned
  const { cwd, files, total } = ctx.get('workspaceChanges').summary(session.id, seq)
  const listed = files.map(({ path, added, deleted }) => [path, added, deleted])
  const folder = join(dshHome(), 'dsh-bridge', 'changes')
  await mkdir(folder, { recursive: true, mode: 0o700 })
  const line = JSON.stringify({ version: 1, time, seq, cwd, total, files: listed })
  const day = new Date(time).toISOString().slice(0, 10)
  await appendFile(join(folder, `${day}.jsonl`), `\n${line}`, { mode: 0o600 })
}

export const changes = {
  async hunks({ ctx }, { sessionId, seq, path }, signal) {
    const service = ctx.get('workspaceChanges')
    const index = service.summary(sessionId, seq)?.files.findIndex((file) => file.path === path)
    const diff = await service.diff(sessionId, seq, index, signal)
    return diff?.hunks?.map((hunk) => hunk.lines) ?? []
  },
}
