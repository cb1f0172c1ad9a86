// Running a command as if the user had typed it.

import { useState } from 'react'
import { Button, h } from './elements.js'
import { contained, usePage } from './slots.js'

/**
 * `[run, running]`. `run(line)` resolves to the command's `{kind, text}`, which its card shows.
 * If it could not be run at all, `onTrouble` is told why.
 */
export function useCommand(sessionId, onTrouble) {
  const { ctx, t } = usePage()
  const [running, setRunning] = useState(false)

  async function run(line) {
    if (running) return
    setRunning(true)
    onTrouble('')
    const [name] = line.trim().split(/\s/)
    try {
      const { ok, value } = await ctx.get('remote.commands').execute(sessionId, line.trim(), [])
      if (!value) return void onTrouble(ok ? t('noSuchCommand', { name }) : t('notRun'))
      // dsh announces only a typed command.
      contained(() => ctx.emit('command/executed', sessionId, name.slice(1), value.result))
      return value.result
    } catch {
      onTrouble(t('notRun'))
    } finally {
      setRunning(false)
    }
  }
  return [run, running]
}

/** The button for an `Action`. It is not `disabled` while it runs, which would lose the focus. */
export function ActionButton({ action, sessionId, onTrouble, onResult }) {
  const [run, running] = useCommand(sessionId, onTrouble)
  const { label, command } = action
  const onClick = () => run(command).then((result) => result && onResult?.(result))
  return h(Button, { title: command, 'aria-disabled': running, onClick }, label)
}
