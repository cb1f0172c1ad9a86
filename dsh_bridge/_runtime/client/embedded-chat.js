// dsh's own chat for a session other than the one on screen, with its composer and pickers.
// dsh does not promise that this works, so whoever uses it is told when it does not.

import { createContext, useContext, useEffect, useState } from 'react'
import bundle from './bundle.json'
import { h } from './elements.js'
import { contained, fill, usePage } from './slots.js'

const OnFailure = createContext()

/** Fill the slot `name` with the chat. Returns the `children` of the slot that is to hold it. */
export function embeddingSlot(ctx, name) {
  fill(ctx, { name, unstyled: true }, Conversation, Failure)
  return { [name]: { kind: 'single', scope: 'session' } }
}

export function canEmbed(ctx, { SessionProvider }) {
  return Boolean(SessionProvider && ctx.get('sessions')?.retain)
}

export function EmbeddedChat({ chatId, slot, onFailure, SessionProvider, renderSlot }) {
  const { ctx } = usePage()
  const [session, setSession] = useState()
  useEffect(() => {
    const held = contained(() => ctx.get('sessions').retain(chatId, { source: bundle.package }))
    if (!held) return onFailure()
    setSession(held)
    return () => held.release()
  }, [ctx, chatId])
  if (!session) return null
  const chat = h(SessionProvider, { session }, renderSlot(slot, {}))
  return h(OnFailure.Provider, { value: onFailure }, chat)
}

function Conversation({ renderFactorySlot }) {
  const look = { variant: 'embedded', phase: 'active', hero: false }
  return renderFactorySlot('conversation.content', look, { slots: { views: ChatView } })
}

function ChatView({ renderSlot }) {
  return renderSlot('conversation.session', { view: 'chat' })
}

function Failure() {
  const onFailure = useContext(OnFailure)
  useEffect(() => onFailure(), [])
  return null
}
