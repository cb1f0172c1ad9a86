// What a card shows once its command has ended. All of it is text: none is read as markup.

import { Fragment, useState } from 'react'
import { call } from './api.js'
import { Button, h, Icon } from './elements.js'
import { usePage } from './slots.js'

const REVOKE_MS = 60_000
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
    more && (/ {2}|\t/.test(more) ? h('pre', { tabIndex: 0 }, more) : h('p', null, more)),
  )
}

/** What the plugin gave to `card.finish`. `error` is its reply, if it failed all the same. */
export function Result({ title, outcome, tone, lines, warnings, error, ...file }) {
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
    file.path && h(FileActions, file),
  )
}

function FileActions({ path, sessionId, commandId }) {
  const { ctx, t } = usePage()
  const [trouble, setTrouble] = useState('')
  const parts = path.split(/[\\/]/)

  async function attempt(action, explain) {
    setTrouble('')
    try {
      await action()
    } catch (error) {
      setTrouble(explain(error))
    }
  }

  function open() {
    // dsh takes an absolute path here too, with a drive's colon left as it is.
    const encoded = [sessionId, ...parts].map(encodeURIComponent).join('/').replaceAll('%3A', ':')
    return ctx.get('sidebarRight').openResource(`dsh-resource://file/session/${encoded}`)
  }

  // Not a plain link, with which a refusal would be saved as the file.
  async function download() {
    const response = await call('download', { id: commandId })
    const href = URL.createObjectURL(await response.blob())
    Object.assign(document.createElement('a'), { href, download: parts.at(-1) }).click()
    setTimeout(() => URL.revokeObjectURL(href), REVOKE_MS)
  }

  const onOpen = () => attempt(open, () => 'notOpened')
  const onDownload = () =>
    attempt(download, ({ status }) => (status === 410 ? 'fileChanged' : 'notDownloaded'))
  return h(
    'div',
    { className: 'actions' },
    h(Button, { icon: 'open', className: 'button primary', onClick: onOpen }, t('open')),
    h(Button, { icon: 'download', onClick: onDownload }, t('download')),
    trouble && h('span', { className: 'problem', role: 'alert' }, t(trouble)),
  )
}
