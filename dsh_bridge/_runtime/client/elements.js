// Elements without JSX, and the icons.

import { createElement } from 'react'

export const h = createElement

const ICONS = {
  close: 'M4 4l8 8M12 4l-8 8',
  command: 'M3 4.5 6.5 8 3 11.5M8.5 11.5H13',
  dot: 'M8 8h.01',
  download: 'M8 2.5v8M4.75 7.5 8 10.75l3.25-3.25M3 13.5h10',
  open: 'M4 3h8a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2ZM9.5 3v10',
  page: 'M7.5 14H4.5A1.5 1.5 0 0 1 3 12.5v-9A1.5 1.5 0 0 1 4.5 2h6A1.5 1.5 0 0 1 12 3.5V6.5M5.5 5h4M5.5 7.5h2M13 11a2 2 0 1 1-4 0 2 2 0 0 1 4 0ZM12.5 12.5 14 14',
  popOut: 'M9.5 2.5h4v4M13.5 2.5 9 7M6.5 13.5h-4v-4M2.5 13.5 7 9',
  spinner: 'M8 2.5A5.5 5.5 0 1 1 2.5 8',
  warning: 'M8 2.25 14.25 13.25H1.75ZM8 6.5v3M8 11.4v.1',
}

export function Icon({ name }) {
  const props = { className: `icon ${name}`, viewBox: '0 0 16 16', 'aria-hidden': true }
  return h('svg', props, h('path', { d: ICONS[name] }))
}

export function Button({ icon, children, ...props }) {
  const all = { type: 'button', className: 'button', ...props }
  return h('button', all, icon && h(Icon, { name: icon }), children)
}
