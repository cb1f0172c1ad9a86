// A button that explains itself on hover and on keyboard focus.

import { Fragment, useEffect, useId, useLayoutEffect, useRef, useState } from 'react'
import { h } from './elements.js'

const GAP = 8

/** With `insist`, the tip shows without either. */
export function TipButton({ tip, insist, children, ...props }) {
  const id = useId()
  const button = useRef()
  const bubble = useRef()
  const [wanted, setWanted] = useState(false)
  const shown = Boolean(tip) && (wanted || insist)

  useLayoutEffect(() => {
    bubble.current.togglePopover(Boolean(shown)) // a popover, so that no ancestor clips it
    if (shown) place(bubble.current, button.current.getBoundingClientRect())
  })

  useEffect(() => {
    if (!wanted) return
    const onKeyDown = ({ key }) => key === 'Escape' && setWanted(false)
    document.addEventListener('keydown', onKeyDown)
    return () => document.removeEventListener('keydown', onKeyDown)
  }, [wanted])

  const all = {
    ...props,
    ref: button,
    type: 'button',
    'aria-describedby': tip === props['aria-label'] ? undefined : id,
    onPointerEnter: () => setWanted(true),
    onPointerLeave: () => setWanted(false),
    onPointerDown: () => setWanted(false),
    onFocus: ({ target }) => target.matches(':focus-visible') && setWanted(true),
    onBlur: () => setWanted(false),
  }
  return h(
    Fragment,
    null,
    h('button', all, children),
    h('div', { id, ref: bubble, className: 'tip', role: 'tooltip', popover: 'manual' }, tip),
  )
}

/** Under the anchor if there is room, and within the window. */
function place(bubble, anchor) {
  const { width, height } = bubble.getBoundingClientRect()
  const centred = anchor.left + (anchor.width - width) / 2
  const fitsBelow = anchor.bottom + height + 2 * GAP < innerHeight
  bubble.style.left = `${Math.max(GAP, Math.min(centred, innerWidth - width - GAP))}px`
  bubble.style.top = `${fitsBelow ? anchor.bottom + GAP : Math.max(GAP, anchor.top - height - GAP)}px`
}
