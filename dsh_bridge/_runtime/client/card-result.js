// What a card shows once its command has ended. All of it is text: none is read as markup.

import { Fragment, useState } from 'react'
import { ActionButton } from './actions.js'
import { call } from './api.js'
import bundle from './bundle.json'
import { Button, h, Icon } from './elements.js'
import { openFile } from './file-tab.js'
import { openPanel } from './panels.js'
import { usePage, worded } from './slots.js'

const REVOKE_MS = 60_000
const LAID_OUT = /^ {2}| {3}|\t/m // two spaces inside a line are just prose
const MARK = /^\[[^\]]{1,20}\]$/ // a last line that is there for scripts, such as a status

/** A reply that is only text. One that is laid out with spaces, as help is, keeps its columns. */
export function Reply({ text }) {
  const [lead, ...rest] = text.trim().split('\n')
  const mark = MARK.test(rest.at(-1)) && rest.pop()
  const more = rest.join('\n').replace(/^\n+/, '')
  return h(
    Fragment,
    null,
    h('p', { className: 'lead' }, lead, mark && h('span', { className: 'mark' }, ` ${mark}`)),
    more && (LAID_OUT.test(more) ? h('pre', { tabIndex: 0 }, more) : h('p', null, more)),
  )
}

/** What the plugin gave to `card.finish`. `error` is its reply, if it failed all the same. */
export function Result({ title, outcome, tone, lines, warnings, error, ...offers }) {
  const { t } = usePage()
  return h(
    Fragment,
    null,
    h(
      'div',
      { className: 'headline' },
      h('h3', null, title),
      outcome && h('span', { className: 'outcome', 'data-tone': tone }, outcome),
    ),
    ...lines.map((line) => h('p', null, line)),
    ...warnings.map((warning) =>
      h('p', { className: 'warning' }, h(Icon, { name: 'warning' }), warning),
    ),
    error && h('details', null, h('summary', null, t('reply')), h('pre', null, error)),
    h(Buttons, offers),
  )
}

export function Buttons({ path, panel, actions = [], sessionId, commandId }) {
  const { ctx, t } = usePage()
  const [trouble, setTrouble] = useState('')
  // A stored card may name a panel that the plugin no longer has.
  const hook = bundle.hooks.find(({ id }) => id === panel?.id)
  if (!path && !hook && !actions.length) return null

  const opener = (label, open, primary) => {
    const onClick = () => setTrouble(open() ? '' : t('notOpened'))
    return h(Button, { icon: 'open', className: primary ? 'button primary' : 'button', onClick }, label)
  }
  const onDownload = () => {
    setTrouble('')
    download(commandId, path).catch(({ status }) =>
      setTrouble(t(status === 410 ? 'fileChanged' : 'notDownloaded')),
    )
  }
  const showPanel = () => openPanel(ctx, panel.id, sessionId, panel.parameters)
  return h(
    'div',
    { className: 'actions' },
    hook && opener(worded(hook.title, t), showPanel, true),
    path && opener(t('open'), () => openFile(ctx, sessionId, commandId, path), !hook),
    path && h(Button, { icon: 'download', onClick: onDownload }, t('download')),
    ...actions.map((action) => h(ActionButton, { action, sessionId, onTrouble: setTrouble })),
    trouble && h('span', { className: 'problem', role: 'alert' }, trouble),
  )
}

// Not a plain link, with which a refusal would be saved as the file.
async function download(commandId, path) {
  const response = await call('download', { id: commandId })
  const href = URL.createObjectURL(await response.blob())
  Object.assign(document.createElement('a'), { href, download: path.split(/[\\/]/).at(-1) }).click()
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_MS)
}
