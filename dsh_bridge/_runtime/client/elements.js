// Elements without JSX, and what several of them need.

import { createElement, useEffect } from 'react'
import icons from './icons.json'

export const h = createElement

export function Icon({ name }) {
  const props = { className: `icon ${name}`, viewBox: '0 0 16 16', 'aria-hidden': true }
  return h('svg', props, h('path', { d: icons[name] }))
}

/** Do `work` after `ms`, unless that has changed by then or is false. */
export function useTimeout(ms, work) {
  useEffect(() => {
    const timer = ms && setTimeout(work, ms)
    return () => clearTimeout(timer)
  }, [ms])
}

export function Button({ icon, children, ...props }) {
  const all = { type: 'button', className: 'button', ...props }
  return h('button', all, icon && h(Icon, { name: icon }), children)
}
