// Calls to the bundle's routes in the host half.

import bundle from './bundle.json'

const POLL_MS = 250
const RETRY_MS = 2000

/** The response, or a throw that carries its `status`. */
export async function call(route, query, options) {
  // A relative address, since dsh may be served under a prefix.
  const address = `api/${bundle.package}/${route}?${new URLSearchParams(query)}`
  const response = await fetch(address, options)
  if (response.ok) return response
  throw Object.assign(new Error(`${route}: HTTP ${response.status}`), { status: response.status })
}

/**
 * Hand each answer to `receive`, or undefined for a failure, for as long as it returns true.
 * Returns a function that stops. A held request for each card would use up the six connections
 * that a browser allows.
 */
export function poll(route, query, receive) {
  let stopped = false
  let timer
  async function ask() {
    const answer = await call(route, query)
      .then((response) => response.json())
      .catch(() => undefined)
    if (stopped || !receive(answer)) return
    timer = setTimeout(ask, answer === undefined ? RETRY_MS : POLL_MS)
  }
  ask()
  return () => {
    stopped = true
    clearTimeout(timer)
  }
}
