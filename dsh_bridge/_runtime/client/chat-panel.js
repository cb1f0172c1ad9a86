// A list of other sessions in the right panel, above dsh's own chat for the chosen one.

import { useEffect, useRef, useState } from 'react'
import { ActionButton } from './actions.js'
import { useWidget } from './api.js'
import bundle from './bundle.json'
import { useRevision } from './changes.js'
import { Button, h, Icon } from './elements.js'
import { canEmbed, EmbeddedChat, embeddingSlot } from './embedded-chat.js'
import { Panel, registerPanel } from './panels.js'
import { usePage, worded } from './slots.js'
import { TipButton } from './tip.js'

const COLUMN = { display: 'flex', flex: 1, flexDirection: 'column', height: '100%', minHeight: 0 }
const followed = new WeakSet() // dsh's `params` of the openings that have led to a session

export function mountChatPanels(ctx) {
  for (const hook of bundle.hooks.filter(({ kind }) => kind === 'chats')) {
    const slot = `${bundle.package}/${hook.id}/chat`
    const options = { children: embeddingSlot(ctx, slot), unstyled: true }
    // It lists the chats of the session on screen, even if a card in one of them has opened it.
    const View = (props) => h(ChatPanel, { ...props, sessionId: props.beside, slot })
    registerPanel(ctx, hook, View, options)
  }
}

/** The parameter `chat` is the id of the chosen session. Without it, the last one is chosen. */
function ChatPanel(props) {
  const { hook, sessionId, parameters, setParameters } = props
  const { ctx, t } = usePage()
  const { list, ...request } = useChatList(props)
  const [embeds, setEmbeds] = useState(() => canEmbed(ctx, props))
  const chats = list?.chats ?? []
  const chosen = chats.find((chat) => chat.session_id === parameters.chat) ?? chats.at(-1)
  const openAsSession = (id) => ctx.get('uiWorkspace').openSession(id)

  // Once for each opening, or the user could never come back to this session.
  const { params } = props.useTabInfo().tab.navigation
  const asked = params?.parameters.chat
  useEffect(() => {
    if (embeds || !asked || chosen?.session_id !== asked || followed.has(params)) return
    followed.add(params)
    openAsSession(asked)
  })

  const onChoose = (chat) => (embeds ? setParameters({ chat }) : openAsSession(chat))
  const onAdded = () => setParameters({})
  const title = worded(hook.title, t)
  const listing = { list, chosen, sessionId, title, onChoose, onAdded, openAsSession }
  const embedded = chosen && embeds
  const hint = chosen && !embeds && h('p', { className: 'hint' }, t('notEmbedded'))
  const panel = h(Panel, request, list && h(Listing, listing, hint))
  const ours = h('div', { className: 'chats', 'data-alone': !embedded }, panel)
  const chatId = chosen?.session_id
  const chat = { ...props, key: chatId, chatId, onFailure: () => setEmbeds(false) }
  // dsh's chat stays outside the element that our styles apply to.
  return h(
    'div',
    { style: COLUMN, 'data-chat-panel': hook.id },
    h('div', { 'data-bridge': bundle.package }, ours),
    embedded && h('div', { style: COLUMN, 'data-embedded-chat': chatId }, h(EmbeddedChat, chat)),
  )
}

/** Asked for again whenever anything happens in the panel's session or in one that it lists. */
function useChatList({ hook, sessionId, useWorkspaces }) {
  const [listed, setListed] = useState('')
  const watched = [sessionId, ...listed.split('\n')]
  const news = useRevision(...watched, ...watched.map((id) => `${id} activity`))
  const archived = useWorkspaces?.((workspaces) => workspaces.archivedSessionIds.length)
  const { value, loading, ...request } = useWidget(hook, sessionId, `${news} ${archived}`)
  useEffect(() => setListed(value?.chats.map((chat) => chat.session_id).join('\n') ?? ''), [value])
  return { ...request, list: value, loading: loading && !value }
}

function Listing({ list, chosen, sessionId, title, onChoose, onAdded, openAsSession, children }) {
  const { t } = usePage()
  const [trouble, setTrouble] = useState('')
  // The command's card says the same, but may be out of sight.
  const buttons = (actions, onSuccess) => {
    const onResult = ({ kind, text }) => (kind === 'error' ? setTrouble(text) : onSuccess?.())
    const shared = { sessionId, onTrouble: setTrouble, onResult }
    return actions.map((action) => h(ActionButton, { ...shared, key: action.command, action }))
  }
  const row = (chat) => h(Row, { key: chat.session_id, chat, chosen: chat === chosen, onChoose })
  const popOut = {
    className: 'icon-button',
    'aria-label': t('openAsSession'),
    tip: t('openAsSession'),
    onClick: () => openAsSession(chosen.session_id),
  }
  return h(
    'div',
    { className: chosen ? 'chat-list' : 'chat-list no-chats' },
    list.note && h('p', { className: 'note' }, list.note),
    chosen && h('ul', { 'aria-label': title }, list.chats.map(row)),
    h(
      'div',
      { className: 'toolbar' },
      h('div', null, buttons(list.actions, onAdded)),
      chosen &&
        h('div', null, buttons(chosen.actions), h(TipButton, popOut, h(Icon, { name: 'popOut' }))),
    ),
    trouble && h('p', { className: 'problem', role: 'alert' }, trouble),
    children,
  )
}

function Row({ chat, chosen, onChoose }) {
  const { session_id: id, label, state, tone, busy } = chat
  const item = useRef()
  useEffect(() => {
    // Not `scrollIntoView`, which would also scroll dsh's layout while the panel slides in.
    if (chosen) item.current.parentNode.scrollTop = item.current.offsetTop
  }, [])
  const props = { className: 'chat-row', 'data-tone': tone, 'aria-current': chosen }
  return h(
    'li',
    { ref: item },
    h(
      Button,
      { ...props, icon: busy ? 'spinner' : 'dot', onClick: () => onChoose(id) },
      h('span', { className: 'chat-label', title: label }, label),
      h('span', { className: 'chat-state' }, state),
    ),
  )
}
