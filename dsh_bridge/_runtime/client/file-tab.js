// A card's file beside the chat. dsh's own preview follows no link within a page, so HTML has a
// tab of ours. Its address names the card, and dsh keeps that over a reload.

import { call, useAnswer } from './api.js'
import bundle from './bundle.json'
import { h } from './elements.js'
import { Frame } from './frame.js'
import { openInSidebar, Panel, registerTab } from './panels.js'

const OURS = `dsh-resource://card-file/${encodeURIComponent(bundle.package)}/`

export function mountFileTab(ctx) {
  const title = (address) => partsOf(address).name
  registerTab(ctx, { kind: `${bundle.package}/file`, patterns: [`${OURS}**`], title }, FileTab)
}

/** Whether it opened. */
export function openFile(ctx, sessionId, commandId, path) {
  const parts = path.split(/[\\/]/)
  const encode = (...texts) => texts.map(encodeURIComponent).join('/')
  // dsh takes an absolute path too, with a drive's colon left as it is.
  const address = /\.html?$/i.test(path)
    ? OURS + encode(parts.at(-1), commandId)
    : `dsh-resource://file/session/${encode(sessionId, ...parts).replaceAll('%3A', ':')}`
  return openInSidebar(ctx, (sidebar) => sidebar.openResource(address))
}

function partsOf(address) {
  const [name, id] = address.slice(OURS.length).split('/').map(decodeURIComponent)
  return { name, id }
}

function FileTab({ useTabInfo }) {
  const { name, id } = partsOf(useTabInfo().tab.contentId)
  const read = async (signal) => ({ value: await (await call('download', { id }, { signal })).text() })
  const { value, ...request } = useAnswer(read, id, { 404: 'cardGone', 410: 'fileChanged' })
  return h(Panel, request, value && h(Frame, { html: value, title: name }))
}
