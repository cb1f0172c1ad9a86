// A button that explains itself on hover and on keyboard focus.

import { Fragment, useEffect, useId, useRef, useState } from 'react'
import { h } from './elements.js'

/** With `insist`, the tip shows without either. */
export function TipButton({ tip, insist, children, ...props }) {
  const id = useId()
  const anchor = `--${CSS.escape(id)}`
  const bubble = useRef()
  const [wanted, setWanted] = useState(false)
  const shown = Boolean(tip) && (wanted || insist)

  // A popover, so that no ancestor clips it.
  useEffect(() => void bubble.current.togglePopover(Boolean(shown)), [shown])
  useEffect(() => {
    if (!wanted) return
    const onKeyDown = ({ key }) => key === 'Escape' && setWanted(false)
    document.addEventListener('keydown', onKeyDown)
    return () => document.removeEventListener('keydown', onKeyDown)
  }, [wanted])

  const all = {
    ...props,
    style: { anchorName: anchor },
    type: 'button',
    'aria-describedby': tip === props['aria-label'] ? undefined : id,
    onPointerEnter: () => setWanted(true),
    onPointerLeave: () => setWanted(false),
    onPointerDown: () => setWanted(false),
    onFocus: ({ target }) => target.matches(':focus-visible') && setWanted(true),
    onBlur: () => setWanted(false),
  }
  const look = { className: 'tip', popover: 'manual', style: { positionAnchor: anchor } }
  const tooltip = h('div', { ...look, id, ref: bubble, role: 'tooltip' }, tip)
  return h(Fragment, null, h('button', all, children), tooltip)
}
