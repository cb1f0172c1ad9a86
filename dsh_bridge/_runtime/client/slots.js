// How a feature gets into dsh's page, such that its faults stay its own.

import { Component, createContext, useContext } from 'react'
import bundle from './bundle.json'
import { h } from './elements.js'

const Page = createContext()

/** `ctx` is dsh's, and `t(key, values)` gives a text of `words.json` in the page's language. */
export function usePage() {
  return useContext(Page)
}

/** A plugin's wording, such as a title, in the page's language. */
export function worded(wording, t) {
  return wording[t('language')] ?? wording.en
}

/** Run `work` once the services exist. In a dsh that lacks one, it never runs. */
export function whenReady(ctx, services, work) {
  contained(() => ctx.inject(services, (scope) => void contained(() => work(scope))))
}

/**
 * Draw `View` in the slot that `options.name` names, or `Fallback` if it throws. With
 * `options.unstyled` our styles leave it alone, as they must where it holds dsh's own elements.
 */
export function fill(ctx, { unstyled, ...options }, View, Fallback = () => null) {
  const Entry = (props) =>
    h(
      Page.Provider,
      { value: { ctx, t: props.t } },
      h(
        'div',
        unstyled ? { style: { display: 'contents' } } : { 'data-bridge': bundle.package },
        h(Boundary, { fallback: h(Fallback, props) }, h(View, props)),
      ),
    )
  const register = () => ctx.slots.register({ ...options, locale: bundle.package }, Entry)
  ctx.slots.inject(options.name, () => contained(register) ?? (() => {}))
}

/** What `work` returns, or undefined if it throws. */
export function contained(work) {
  try {
    return work()
  } catch (error) {
    console.error(bundle.package, error)
  }
}

class Boundary extends Component {
  state = { failed: false }

  static getDerivedStateFromError() {
    return { failed: true }
  }

  render() {
    return this.state.failed ? this.props.fallback : this.props.children
  }
}
